import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryRun } from '../programs.mjs';

function processes() {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const argv = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
        const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
        return [{ pid: Number(pid), parent: Number(parent), argv }];
      } catch {
        return []; // It ended while being read.
      }
    });
}

/** Matches by program and directory. After a crash, the number in a pid file may belong to another process. */
const runsIn = (directory, program) => (entry) =>
  program.test(basename(entry.argv[0])) &&
  entry.argv.some((argument) => argument.startsWith(`${directory}/`));

export const daemonPid = ({ directory }) => processes().find(runsIn(directory, /^dockerd$/))?.pid;

export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Polls until `condition` holds; false if it still does not after `seconds`. */
export async function waitUntil(condition, seconds) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(100);
  }
  return true;
}

/** Leaves the engine as a reboot would: images and volumes kept; processes, mounts and run-time files gone. */
export async function cleanUpEngine({ directory }) {
  const isEngine = runsIn(directory, /^(dockerd|containerd|containerd-shim.*)$/);
  const all = processes();
  const family = new Set(all.filter(isEngine).map(({ pid }) => pid));
  for (const pid of family) for (const child of all) if (child.parent === pid) family.add(child.pid);
  for (const pid of family) signal(pid, 'SIGKILL');
  await waitUntil(() => !processes().some(isEngine), 10);

  const mounts = readFileSync('/proc/self/mounts', 'utf8')
    .split('\n')
    .map((line) => line.split(' ')[1])
    .filter((path) => path?.startsWith(`${directory}/`));
  for (const path of mounts.reverse()) tryRun(['umount', '--lazy', path]);
  for (const name of ['pid', 'docker.sock', 'exec'])
    rmSync(join(directory, name), { recursive: true, force: true });
}
