import { PATHS, ROOT_MOUNT } from '../policy/layout.ts';

export interface SupervisorSetup {
  uid: number;
  /** The words before a program that make it run as `$uid`. The first does not depend on PATH. */
  drop: string;
  pids: number;
  network: boolean;
}

/** The shell, and a `cat` for each of stdout and stderr. */
export const SUPERVISOR_PROCESSES = 3;

/**
 * What process 1, a root shell, reads before its first operation. It must suit dash, bash and busybox.
 *
 * Commands never hold the container's streams. They write into two FIFOs that they cannot read, which root
 * copies out; root ends each operation by writing `$mark` into the same FIFOs, so the end of the frame
 * follows the last byte of output even where a background child keeps the pipe open.
 *
 * Descriptors: 3 and 4 hold the FIFOs open, 8 is the container's stderr, 9 its stdin.
 */
export function supervisorScript({ uid, drop, pids, network }: SupervisorSetup): string {
  return String.raw`
exec 8>&2 9<&0 2>/dev/null
trap 'exit 0' TERM
umask 022
unset HOSTNAME OLDPWD SHLVL
uid=${uid} round=0 turn=0 watcher= started=${ROOT_MOUNT}/pipes/started
${network ? '' : String.raw`printf '127.0.0.1 localhost sandbox\n::1 localhost\n' >>/etc/hosts`}
printf '\nevalq:x:%s:%s:evalq:${PATHS.home}:/bin/sh\n' $uid $uid >>/etc/passwd
printf '\nevalq:x:%s:\n' $uid >>/etc/group
for tasks_file in /sys/fs/cgroup/pids.current /sys/fs/cgroup/pids/pids.current /dev/null; do
  [ -r $tasks_file ] && break
done
for kills_file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control /dev/null; do
  [ -r $kills_file ] && break
done

open_pipes() {
  round=$((round + 1))
  out=${ROOT_MOUNT}/pipes/out$round err=${ROOT_MOUNT}/pipes/err$round
  mkfifo -m 622 $out $err || exit 3
  exec 3<>$out 4<>$err
  setsid cat <$out 3>&- 4>&- 8>&- 9<&- & relays=$!
  setsid cat <$err >&8 3>&- 4>&- 8>&- 9<&- & relays="$relays $!"
}

# Processes that outlive their command keep the old pipes, and what they print is thrown away.
retire_pipes() {
  kill -9 $relays; wait $relays
  for pipe in $out $err; do
    exec 5<$pipe
    ${drop} cat <&5 >/dev/null 3>&- 4>&- 5<&- 8>&- 9<&- &
  done
  exec 5<&-
  open_pipes
}

kill_all() {
  tasks=; read tasks <$tasks_file
  [ "$tasks" = ${SUPERVISOR_PROCESSES} ] && return
  # The subshell makes this shell reap the dead, who would otherwise still take the signal.
  while kill -9 -1; do (:); done
  open_pipes
}

begin() {
  echo "$mark" >&3; echo "$mark" >&4
}

finish() {
  status=$? tasks= kills=0
  read tasks <$tasks_file
  while read key value; do [ "$key" = oom_kill ] && kills=$value; done <$kills_file
  # Only the kernel, short of memory, can have killed one; nothing would be heard from here on.
  for relay in $relays; do kill -0 $relay || exit 3; done
  echo "$mark $status $kills $tasks" >&3; echo "$mark" >&4
  # Only one process may read the stream at a time. Waiting also reaps orphans until the next operation.
  [ -z "$watcher" ] || wait $watcher
  watcher=
}

# Each as_ function replaces the subshell that calls it.
as_root() {
  exec "$@" >$out 2>$err 3>&- 4>&- 8>&- 9<&-
}

as_user() {
  as_root ${drop} "$@"
}

# Tells the watcher what to kill. Written in place, the file needs no new memory.
enter() {
  echo "$turn $1" 1<>$started
  echo 1000 >/proc/self/oom_score_adj
  ulimit -u ${pids} || ulimit -p ${pids}
}

# Takes variables and an argv, as env does.
as_command() {
  read self rest </proc/self/stat
  enter "$self -$self"
  as_root setsid ${drop} env -i -- "$@" </dev/null
}

# Two programs fewer, for a command with exported variables and no older process to spare. It stays in
# this shell's process group, of which it and the watcher are the only members that can be killed.
as_lone_command() {
  enter 0
  as_user "$@" </dev/null
}

# Commands run in the foreground, since a shell's background jobs ignore SIGINT. Meanwhile this reads one line:
# an empty one to kill the command, or a comment. The end of the stream means that the worker is gone.
watch_command() {
  turn=$((turn + 1))
  {
    read order || { kill -TERM 1; kill -9 -1; }
    [ -z "$order" ] || exit
    until read seen victims <$started && [ "$seen" = $turn ]; do :; done
    for victim in $victims; do kill -9 $victim; done
  } <&9 &
  watcher=$!
}

# Bytes left unread would be taken for this script, so a failure to read them all ends the container.
receive() {
  head -c $1 <&9 || kill -TERM 1
}

mkdir -m 700 ${ROOT_MOUNT}/pipes
echo >$started
open_pipes
`;
}
