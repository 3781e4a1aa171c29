import { posix } from 'node:path';
import type { Artifacts, Directory, Sandbox } from '../sandbox.ts';
import { mebibytes } from './archive.ts';

const MAX_FILES = 1000;
const MAX_BYTES = 32 * 1024 * 1024;

type Source = Pick<Sandbox, 'list' | 'read'>;

export async function collectArtifacts(sandbox: Source, globs: readonly string[]): Promise<Artifacts> {
  const paths = new Set<string>();
  for (const glob of globs) for (const path of await findFiles(sandbox, glob)) paths.add(path);
  const artifacts: Artifacts = { files: [], omitted: [] };
  let room = MAX_BYTES;
  for (const path of [...paths].sort().slice(0, MAX_FILES)) {
    const read = await sandbox.read(path.startsWith('/') ? '/' : 'workspace', path, room);
    if (read.kind !== 'file') {
      if (read.kind === 'unreadable') artifacts.omitted.push({ path, reason: 'it cannot be read' });
      if (read.kind === 'outside') artifacts.omitted.push({ path, reason: 'it leads out of the workspace' });
    } else if (read.truncated) {
      artifacts.omitted.push({ path, reason: `the artifacts would be over ${mebibytes(MAX_BYTES)}` });
    } else {
      artifacts.files.push({ path, content: read.content });
      room -= read.content.length;
    }
  }
  if (paths.size > MAX_FILES)
    artifacts.omitted.push({
      path: '.',
      reason: `${paths.size} files match, and the first ${MAX_FILES} are kept`,
    });
  return artifacts;
}

async function findFiles(sandbox: Source, glob: string): Promise<string[]> {
  const { default: picomatch } = await import('picomatch');
  const pattern = posix.normalize(glob).replace(/(?<=.)\/$/, '');
  const { base, isGlob } = picomatch.scan(pattern);
  const isAbsolute = pattern.startsWith('/');
  // A file that is named outright needs no listing, which in a large workspace is slow.
  const isPlain = !isGlob && !pattern.includes('\\');
  if (isPlain && (await sandbox.read(isAbsolute ? '/' : 'workspace', pattern, 1)).kind === 'file')
    return [pattern];
  const directory = (isAbsolute ? base || '/' : 'workspace') as Directory;
  const isMatch = picomatch([pattern, posix.join(pattern, '**')], { dot: true, nonegate: true, flags: 's' });
  const found = (await sandbox.list(directory))
    .filter(({ type }) => type === 'file' || type === 'link')
    .map(({ path }) => (isAbsolute ? posix.join(directory, path) : path))
    .filter((path) => path === pattern || isMatch(path));
  // A file that is named outright may lie behind a link, which a listing does not follow.
  return isGlob ? found : [pattern, ...found];
}
