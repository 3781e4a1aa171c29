import type { HostConfig } from 'dockerode';
import type { Resources } from '../sandbox.ts';
import { PATHS, ROOT_MOUNT, USER_MOUNTS } from './layout.ts';

const MIB = 1024 * 1024;

export const DEFAULT_RESOURCES: Resources = {
  memory_bytes: 2048 * MIB,
  cpus: 1,
  pids: 512,
  disk_bytes: 1024 * MIB,
};

/** Room above the user's own limit, so that the supervisor can still fork beside a fork bomb. */
const SUPERVISOR_PIDS = 32;
const ROOT_MOUNT_BYTES = 128 * MIB;

export interface Limits extends Resources {
  /** For processes and files together. Above `memory_bytes` only where the disk would not fit in half of it. */
  container_bytes: number;
}

export function resolveLimits(asked: Partial<Resources>, engineCpus: number): Limits {
  const memory_bytes = Math.ceil(asked.memory_bytes ?? DEFAULT_RESOURCES.memory_bytes);
  const roomForFiles = Math.ceil(memory_bytes / 2);
  const disk_bytes = Math.ceil(asked.disk_bytes ?? Math.min(DEFAULT_RESOURCES.disk_bytes, roomForFiles));
  return {
    memory_bytes,
    disk_bytes,
    cpus: Math.min(asked.cpus ?? DEFAULT_RESOURCES.cpus, engineCpus),
    pids: asked.pids ?? DEFAULT_RESOURCES.pids,
    container_bytes: memory_bytes + Math.max(0, disk_bytes - roomForFiles),
  };
}

/** tmpfs is the one hard limit on files that every storage driver offers. */
export function limitConfig(limits: Limits, uid: number): HostConfig {
  const inodes = Math.max(8192, Math.ceil(limits.disk_bytes / 4096));
  const userMount = (path: string) => {
    const mode = path === PATHS.workspace || path === PATHS.home ? 755 : 1777;
    return [path, `exec,size=${limits.disk_bytes},nr_inodes=${inodes},uid=${uid},gid=${uid},mode=${mode}`];
  };
  const largestFile = Math.max(limits.disk_bytes + MIB, ROOT_MOUNT_BYTES);
  return {
    Memory: limits.container_bytes,
    MemorySwap: limits.container_bytes,
    NanoCpus: Math.round(limits.cpus * 1e9),
    PidsLimit: limits.pids + SUPERVISOR_PIDS,
    Ulimits: [
      { Name: 'fsize', Soft: largestFile, Hard: largestFile },
      { Name: 'core', Soft: 0, Hard: 0 },
    ],
    Tmpfs: {
      [ROOT_MOUNT]: `exec,size=${ROOT_MOUNT_BYTES},mode=755`,
      ...Object.fromEntries(USER_MOUNTS.map(userMount)),
    },
  };
}
