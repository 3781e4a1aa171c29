import { dirname, relative, resolve, sep } from 'node:path';
import type { WrittenScript } from '@evalq/checks/kinds/script';
import { membersOf } from '@evalq/checks/members';
import { type ScriptSpec, scriptsOf } from '@evalq/checks/scripts/script-spec';
import { type Check, fingerprintOf } from '@evalq/core';
import { plainJsonOf, type Row } from '../dataset/row.ts';
import { graderFiles } from './grader-files.ts';
import type { Packing } from './pack-case.ts';
import type { TarEntry } from './tar.ts';

type Source = Pick<Packing, 'store' | 'base'>;

/** The checks, with each grader's files and image stored as blobs. */
export async function packGraders(checks: Check[], source: Source, row: Row | undefined): Promise<Check[]> {
  if (scriptsOf(checks).length === 0) return checks;
  const pack = async (check: Check): Promise<Check> => {
    const members = membersOf(check);
    if (members) return { ...check, spec: await packGraders(members, source, row) };
    if (check.kind !== 'script') return check;
    const spec = await packGrader(check.spec as WrittenScript, source);
    return { ...check, spec: row ? { ...spec, row: fingerprintOf(plainJsonOf(row)) } : spec };
  };
  return Promise.all(checks.map(pack));
}

async function packGrader(written: WrittenScript, { store, base }: Source): Promise<ScriptSpec> {
  const { files, image, ...spec } = written;
  if (spec.path === undefined) return spec;
  const named = (name: string) => ({ path: resolve(base, name), name });
  const [grader, listed] = [named(spec.path), files?.map(named)];
  let root = dirname(grader.path);
  while (root !== dirname(root) && listed?.some(({ path }) => relative(root, path).split(sep)[0] === '..'))
    root = dirname(root);
  // A directory for each grader, since several can share a trial's sandbox.
  const inTar = (path: string) =>
    `grader-${fingerprintOf([spec.path, files])}/${relative(root, path).replaceAll(sep, '/')}`;

  const blob = await store.entries(JSON.stringify(['grader', base, spec.path, files]), () =>
    Promise.all(
      [...graderFiles(grader, listed)]
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(async ([path, bytes]): Promise<TarEntry> => {
          const content = /(?<!\.d)\.m?ts$/.test(path)
            ? (await import('./strip-types.ts')).stripTypes(bytes, relative(base, path))
            : bytes;
          const mode = bytes.subarray(0, 2).toString() === '#!' ? 0o755 : 0o644;
          return { type: 'file', name: inTar(path), mode, read: () => content };
        }),
    ),
  );
  const code = { blob, entry: inTar(grader.path) };
  return { ...spec, ...(image && { image: await store.image(base, image) }), code };
}
