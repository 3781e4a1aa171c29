import { isInside } from '../files/paths.ts';

export const PATHS = { workspace: '/workspace', home: '/home/evalq', harness: '/evalq/harness' } as const;

/** Root's own: the harness area, and the supervisor's pipes. */
export const ROOT_MOUNT = '/evalq';

/** The user's places, each a file system in memory, of limited size. */
export const USER_MOUNTS = [PATHS.workspace, PATHS.home, '/tmp', '/var/tmp', '/run/lock', '/dev/shm'];

/** Where root finds its programs. The image's PATH may name places that the user can write. */
export const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

export const FIRST_UID = 20_000;
export const UID_COUNT = 40_000;

export function isUserPlace(path: string): boolean {
  return USER_MOUNTS.some((mount) => isInside(mount, path));
}
