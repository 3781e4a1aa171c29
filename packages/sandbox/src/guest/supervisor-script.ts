import { PATHS, ROOT_MOUNT } from '../policy/layout.ts';
import type { Policy } from '../policy/policy.ts';
import { confineText } from './launch.ts';
import { OPENING } from './marked-output.ts';

export interface SupervisorSetup {
  policy: Policy;
  /** The words before a program that make it run as `$uid`; none for root. The first does not depend on PATH. */
  drop: string;
  network: boolean;
}

/** The shell, its watcher, and a `cat` for each of stdout and stderr. */
export const SUPERVISOR_PROCESSES = 4;

/** The shell's exit status after SIGTERM, which only the engine or a root command can send. */
export const TERMINATED = 4;

const PIPES = `${ROOT_MOUNT}/pipes`;
const CLOSE_OWN = '3>&- 4>&- 6>&- 7<&- 8>&- 9<&-';

const ADD_USER = String.raw`printf '\nevalq:x:%s:%s:evalq:${PATHS.home}:/bin/sh\n' $uid $uid >>/etc/passwd
printf '\nevalq:x:%s:\n' $uid >>/etc/group`;

/**
 * What process 1, a root shell, reads before its first operation. It must suit dash, bash and busybox.
 *
 * Commands never hold the container's streams. They write into two FIFOs that they cannot read, which root
 * copies out; root ends each operation by writing `$mark` into the same FIFOs, so the end of the frame
 * follows the last byte of output even where a background child keeps the pipe open.
 *
 * Descriptors: 3 and 4 hold the FIFOs open, 6 and 7 lead to and from the watcher, 8 is the container's stderr,
 * and 9 its stdin.
 */
export function supervisorScript({ policy, drop, network }: SupervisorSetup): string {
  const isRoot = policy.uid === 0;
  return `
exec 8>&2 9<&0 2>/dev/null
trap 'exit 0' USR1
trap 'exit ${TERMINATED}' TERM
umask 022
unset HOSTNAME OLDPWD SHLVL
uid=${policy.uid} round=0 turn=0 began= started=${PIPES}/started
${network ? '' : String.raw`printf '127.0.0.1 localhost sandbox\n::1 localhost\n' >>/etc/hosts`}
${isRoot ? '' : ADD_USER}
for tasks_file in /sys/fs/cgroup/pids.current /sys/fs/cgroup/pids/pids.current /dev/null; do
  [ -r $tasks_file ] && break
done
for kills_file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control /dev/null; do
  [ -r $kills_file ] && break
done

open_pipes() {
  round=$((round + 1))
  out=${PIPES}/out$round err=${PIPES}/err$round
  mkfifo -m 622 $out $err "$@" || exit 3
  exec 3<>$out 4<>$err
  setsid cat <$out ${CLOSE_OWN} & relays=$!
  setsid cat <$err >&8 ${CLOSE_OWN} & relays="$relays $!"
}

# Processes that outlive their command keep the old pipes, and what they print is thrown away.
retire_pipes() {
  kill -9 $relays; wait $relays
  for pipe in $out $err; do
    exec 5<$pipe
    ${drop} cat <&5 >/dev/null 5<&- ${CLOSE_OWN} &
  done
  exec 5<&-
  open_pipes
}

# Counts the watcher even where it is dead, so that no process of the user's passes for it.
count_tasks() {
  tasks=0
  read tasks <$tasks_file && ! kill -0 $watcher && tasks=$((tasks + 1))
}

kill_all() {
  count_tasks
  [ "$tasks" = ${SUPERVISOR_PROCESSES} ] && return
  # The subshell makes this shell reap the dead, who would otherwise still take the signal.
  while kill -9 -1; do (:); done
  open_pipes
  start_watcher
}

begin() {
  echo "$mark ${OPENING}" >&3; echo "$mark ${OPENING}" >&4
}

# A process that was killed a moment ago still takes signals, but has SIGKILL pending or is flagged as exiting.
is_alive() {
  read stat </proc/$1/stat && set -- $stat && [ $(((\${31} & 0x100) | ($9 & 0x404))) = 0 ]
}

finish() {
  status=$? kills=0
  count_tasks
  read now rest </proc/uptime
  while read key value; do [ "$key" = oom_kill ] && kills=$value; done <$kills_file
  # Nothing is heard without them. A root command can kill one; otherwise only the kernel can, short of memory.
  for relay in $relays; do ${isRoot ? 'is_alive $relay || { retire_pipes; break; }' : 'kill -0 $relay || exit 3'}; done
  echo "$mark $status $kills $((tasks + 0)) $now $began" >&3; echo "$mark" >&4
  # Only one process may read the stream at a time, so the watcher must hand it back, or end.
  [ -z "$began" ] || read rest <&7 || { wait $watcher; start_watcher; }
  began=
}

# Each as_ function replaces the subshell that calls it.
as_root() {
  exec "$@" >$out 2>$err ${CLOSE_OWN}
}

as_user() {
  as_root ${drop} "$@"
}

# Tells the watcher what to kill. Written in place, the file needs no new memory.
enter() {
  echo "$turn $1" 1<>$started
  ${confineText(policy)}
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

# Commands run in the foreground, since a shell's background jobs ignore SIGINT. During each, the watcher reads
# one line: an empty one to kill the command, or a comment. The end of the stream means that the worker is gone.
watch_commands() {
  exec 3>&- 4>&-
  finished=$turn
  while read turn <&6; do
    # A watcher that was killed can leave its turn unread, in whole or in part.
    [ "$turn" -gt $finished ] || continue
    read order || { kill -USR1 1; kill -9 -1; }
    [ -z "$order" ] || { echo >&7; continue; }
    until read seen victims <$started && [ "$seen" = $turn ]; do :; done
    for victim in $victims; do kill -9 $victim; done
    exit
  done
}

# No FIFO is opened in a way that waits: a child that ended meanwhile would interrupt that, which ends busybox's shell.
start_watcher() {
  exec 6>&- 7<&-
  exec 6<>${PIPES}/turns 5<>${PIPES}/releases 7<${PIPES}/releases
  watch_commands <&9 7>&5 5>&- &
  watcher=$!
  exec 5>&-
}

watch_command() {
  kill -0 $watcher || start_watcher
  turn=$((turn + 1))
  read began rest </proc/uptime || began=unknown
  echo $turn >&6
}

# Bytes left unread would be taken for this script, so a failure to read them all ends the container.
receive() {
  head -c $1 <&9 || kill -USR1 1
}

# One process for two directories: only the last of a path gets the mode.
mkdir -p -m 700 ${PATHS.harness}/../pipes
echo >$started
open_pipes ${PIPES}/turns ${PIPES}/releases
start_watcher
`;
}
