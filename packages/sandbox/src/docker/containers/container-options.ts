import type { ContainerCreateOptions, HostConfig, MountSettings } from 'dockerode';
import { ROOT_MOUNT, SYSTEM_PATH } from '../../policy/layout.ts';
import { type Limits, MIB } from '../../policy/limits.ts';
import type { Policy } from '../../policy/policy.ts';
import type { FoundImage } from '../images/find-image.ts';

/** Room above the user's own limit, so that the supervisor can still fork beside a fork bomb. */
const SUPERVISOR_PIDS = 32;
const ROOT_MOUNT_BYTES = 128 * MIB;

const SUPERVISOR_CAPABILITIES = ['SETUID', 'SETGID', 'KILL'];
/** To hand the workdir to the user, and to save or restore a shared setup. */
const CHOWN_CAPABILITIES = [...SUPERVISOR_CAPABILITIES, 'CHOWN', 'DAC_OVERRIDE', 'FOWNER'];
/** Docker's default set, which package managers and servers expect, less MKNOD and NET_RAW. */
const ROOT_CAPABILITIES = [
  ...CHOWN_CAPABILITIES,
  ...['AUDIT_WRITE', 'FSETID', 'NET_BIND_SERVICE', 'SETFCAP', 'SETPCAP', 'SYS_CHROOT'],
];

/** Setuid programs work, so that `sudo` does for a user that root has switched to. */
export const ROOT_RIGHTS: HostConfig = { CapAdd: ROOT_CAPABILITIES, SecurityOpt: [] };

export interface SandboxWiring {
  labels: Record<string, string>;
  network: string | undefined;
  /** Names that lead to the loopback. */
  hostNames: string[];
  /** The container whose volume holds the `install` directory. */
  volumesFrom: string | undefined;
  keep: boolean;
  sharesSetup: boolean;
}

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

export function sandboxOptions(
  image: FoundImage,
  policy: Policy,
  wiring: SandboxWiring,
): ContainerCreateOptions {
  const { labels, network, hostNames, volumesFrom, keep, sharesSetup } = wiring;
  const tmpfs = memoryMounts(policy);
  const volumes = image.volumes.filter((path) => !(path in tmpfs));
  const userRights = { CapAdd: policy.onDisk || sharesSetup ? CHOWN_CAPABILITIES : SUPERVISOR_CAPABILITIES };
  return {
    ...rootShell(image),
    Hostname: 'sandbox',
    WorkingDir: policy.paths.workspace,
    Labels: labels,
    // Halves the time to start, but leaves no /etc/hosts for services to share.
    NetworkDisabled: network === undefined && hostNames.length === 0,
    HostConfig: {
      ...limitConfig(policy.limits),
      ...(policy.uid === 0 ? ROOT_RIGHTS : userRights),
      NetworkMode: network ?? 'none',
      ExtraHosts: hostNames.map((name) => `${name}:127.0.0.1`),
      Tmpfs: tmpfs,
      Mounts: labelledVolumes(volumes, labels),
      VolumesFrom: volumesFrom ? [`${volumesFrom}:ro`] : [],
      AutoRemove: !keep,
    },
  };
}

export function limitConfig(limits: Limits): HostConfig {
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
  };
}

/** Volumes with no name, which go with their last container. The engine would make an image's own without labels. */
export function labelledVolumes(paths: readonly string[], Labels: Record<string, string>): MountSettings[] {
  const VolumeOptions = { Labels } as MountSettings['VolumeOptions'];
  return paths.map((Target) => ({ Type: 'volume', Source: '', Target, VolumeOptions }));
}

/** tmpfs is the one hard limit on files that every storage driver offers. */
function memoryMounts({ uid, mounts, paths, limits }: Policy): Record<string, string> {
  const inodes = Math.max(8192, Math.ceil(limits.disk_bytes / 4096));
  const userMount = (path: string) => {
    const mode = path === paths.workspace || path === paths.home ? 755 : 1777;
    return [path, `exec,size=${limits.disk_bytes},nr_inodes=${inodes},uid=${uid},gid=${uid},mode=${mode}`];
  };
  return {
    [ROOT_MOUNT]: `exec,size=${ROOT_MOUNT_BYTES},mode=755`,
    ...Object.fromEntries(mounts.map(userMount)),
  };
}
