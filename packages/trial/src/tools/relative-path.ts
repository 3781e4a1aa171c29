import { posix } from 'node:path';

/** The longest path that Linux takes. */
export const MAX_PATH_BYTES = 4095;

/** A path in its plainest spelling from the workspace, or undefined if it leaves it. Links are not followed. */
export function relativePath(path: string, workspace: string): string | undefined {
  if (path.includes('\0') || Buffer.byteLength(path) > MAX_PATH_BYTES) return undefined;
  const relative = posix.relative(workspace, posix.resolve(workspace, path));
  return relative.split('/')[0] === '..' ? undefined : relative || '.';
}
