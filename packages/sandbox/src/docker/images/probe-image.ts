import { finished } from 'node:stream/promises';
import { TrialFault } from '@evalq/core';
import type { ContainerCreateOptions } from 'dockerode';
import { FIRST_UID, PATHS, SYSTEM_PATH } from '../../policy/layout.ts';
import { CappedOutput } from '../../util/capped-output.ts';
import { engineMessage, statusOf, withTimeout } from '../api/client.ts';
import { demultiplex } from '../api/demultiplex.ts';
import type { Containers } from '../containers/containers.ts';
import type { FoundImage } from './find-image.ts';

export const PROBE_MS = 120_000;
const MAX_WORKSPACE_MIB = 256;
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

const PROGRAMS = 'cat chmod cp env find head mkdir mkfifo readlink rm setsid stat tar';

/** Ways to become `$uid`: util-linux's, then busybox's (Alpine's too), then others. */
const DROPS = [
  'setpriv --reuid $uid --regid $uid --clear-groups --',
  'nsenter -F -S $uid -G $uid --',
  'chpst -u $uid:$uid --',
  'su-exec $uid:$uid',
  'gosu $uid:$uid',
];

export interface ProbedImage {
  id: string;
  env: Record<string, string>;
  drop: string;
  /** A tar of what the image has in its workspace, which the sandbox's mount would hide. */
  workspace?: Buffer;
}

/** Reports on stderr, a finding a line; stdout is the workspace's tar. */
const SCRIPT = `
exec 3>&2 2>/dev/null
uid=${FIRST_UID} guarded='/ /etc /etc/passwd /usr /lib /usr/lib ${SYSTEM_PATH.replaceAll(':', ' ')} /bin/sh'
for program in ${PROGRAMS}; do
  path=$(command -v $program) && guarded="$guarded $path" || echo "missing $program" >&3
done
dropped='while read key a b c d; do case $key in
  Uid:|Gid:) [ "$a$b$c$d" = $0$0$0$0 ] || exit 1 ;;
  Groups:) [ "$a" != 0 ] || exit 1 ;;
  CapPrm:|CapEff:) [ $((0x$a)) = 0 ] || exit 1 ;;
esac; done </proc/self/status'
index=0
for drop in ${DROPS.map((drop) => `"${drop}"`).join(' ')}; do
  if $drop /bin/sh -c "$dropped" $uid >/dev/null; then
    echo "drop $index" >&3
    echo "dropper $(command -v \${drop%% *})" >&3
    $drop /bin/sh -c 'for path do [ -w $path ] && echo "writable $path"; done' sh $guarded $(command -v \${drop%% *}) >&3
    break
  fi
  index=$((index + 1))
done
if [ -n "$(find ${PATHS.workspace}/ -mindepth 1 -maxdepth 1)" ]; then
  tar -cf - -C ${PATHS.workspace} . || exit
fi
echo done >&3
`;

/** The image's ENTRYPOINT, USER and ENV are set aside for root's shell; the user's commands get the ENV back. */
export function rootShell(image: Pick<FoundImage, 'id' | 'env'>): ContainerCreateOptions {
  const unset = Object.keys(image.env).filter((name) => name !== 'PATH');
  return {
    Image: image.id,
    Entrypoint: ['/bin/sh'],
    Cmd: ['-s'],
    User: '0:0',
    Env: [...unset, `PATH=${SYSTEM_PATH}`],
  };
}

/** Finds out, in a container of its own, whether and how an image can serve as a sandbox. */
export async function probeImage(
  containers: Containers,
  image: FoundImage,
  labels: Record<string, string>,
): Promise<ProbedImage> {
  const refuse = (problem: string) =>
    new TrialFault('setup', `Image ${image.name} cannot be a sandbox: ${problem}`);
  const { findings, workspace } = await runProbe(containers, image, labels).catch((error) => {
    const message = engineMessage(error);
    if (statusOf(error) === undefined || !message.includes('/bin/sh')) throw error;
    throw refuse('it has no /bin/sh that runs. Base it on Debian, Alpine or busybox.');
  });
  const found = (kind: string) =>
    findings.filter((line) => line.startsWith(`${kind} `)).map((line) => line.slice(kind.length + 1));

  if (found('missing').length > 0)
    throw refuse(
      `it lacks ${found('missing').join(', ')}. Install coreutils, findutils, tar and util-linux, or busybox.`,
    );
  if (workspace === 'too large')
    throw refuse(
      `it has more than ${MAX_WORKSPACE_MIB} MiB in ${PATHS.workspace}, which each trial would copy. Move what trials only read to another directory.`,
    );
  if (!findings.includes('done')) {
    const said = findings.join(' ').trim();
    if (/exec format error|no such file/i.test(said))
      throw refuse(`its /bin/sh does not run on this engine (${said}).`);
    throw new Error(`the container that examines it ended early ${said}`);
  }
  const drop = DROPS[Number(found('drop')[0])];
  if (drop === undefined)
    throw refuse(
      'nothing in it can switch to another user. Install util-linux (setpriv), busybox, su-exec or gosu.',
    );
  if (found('writable').length > 0)
    throw refuse(
      `every user can write ${found('writable').join(', ')}, which root relies on. Run \`chmod o-w\` on that.`,
    );
  // Named in full, since root runs it with the command's own PATH already set.
  const located = drop.replace(/^\S+/, (program) => found('dropper')[0] ?? program);
  return { id: image.id, env: { PATH: DEFAULT_PATH, ...image.env }, drop: located, workspace };
}

async function runProbe(containers: Containers, image: FoundImage, labels: Record<string, string>) {
  const { name, stream } = await containers.start('probe', {
    ...rootShell(image),
    WorkingDir: '/',
    Labels: labels,
    NetworkDisabled: true,
    HostConfig: { NetworkMode: 'none', CapAdd: ['SETUID', 'SETGID', 'DAC_OVERRIDE'] },
  });
  const report = new CappedOutput(8192);
  const tar: Buffer[] = [];
  let room = MAX_WORKSPACE_MIB * 1024 * 1024;
  const split = demultiplex((channel, data) => {
    if (channel === 'stderr') return report.add(data);
    tar.push(data);
    room -= data.length;
    if (room < 0) stream.destroy();
  });
  stream.on('data', split).write(`{ ${SCRIPT} } </dev/null; exit\n`);
  const ended = finished(stream, { writable: false }).catch(() => {});
  await withTimeout(ended, PROBE_MS).finally(() => {
    containers.remove(name, stream);
  });
  const findings = report.text().split('\n');
  if (room < 0) return { findings, workspace: 'too large' as const };
  return { findings, workspace: tar.length > 0 ? Buffer.concat(tar) : undefined };
}
