import { posix } from 'node:path';
import { commandsOf } from '@evalq/checks/members';
import type { WrittenCase } from '../schema/case-schema.ts';
import type { TarEntry } from './tar.ts';

type WrittenFile = NonNullable<WrittenCase['grade_files']>[string];

function contentOf(file: WrittenFile = ''): string {
  if (typeof file === 'string') return file;
  return 'content' in file ? file.content : '';
}

function isShellScript(path: string, content: string): boolean {
  return /\.(ba|z)?sh$/.test(path) || /^#!.*\b(ba|da|z|k)?sh\b/.test(content);
}

/**
 * The paths under `key` that are shell scripts with CRLF. A shell takes the CR for part of a word, so `set -e`
 * and `exit 1` fail, and the script runs on to a wrong exit code.
 */
export function crlfScripts(written: WrittenCase, key: 'files' | 'grade_files'): string[] {
  const withCrlf = Object.entries(written[key] ?? {})
    .map(([path, file]) => [path, contentOf(file)] as const)
    .filter(([, content]) => content.includes('\r\n'));
  if (withCrlf.length === 0) return [];
  const commands = [...(written.setup ?? []), ...commandsOf(written.checks ?? [])].join('\n');
  const started = Array.from(
    commands.matchAll(
      /(?:^|[\s;&|(/])(?:(?:ba|da|z|k)?sh|source|\.)\s+(?:-\w+\s+|<\s*)*["']?([^\s"';&|)]+)/g,
    ),
    ([, path = '']) => posix.normalize(path),
  );
  return withCrlf
    .filter(([path, content]) => isShellScript(path, content) || started.includes(posix.normalize(path)))
    .map(([path]) => path);
}

/** Grading scripts get LF. Other grade files, such as expected output, keep their bytes. */
export function withLfScripts(written: WrittenCase): WrittenCase {
  const mended = crlfScripts(written, 'grade_files').map((path) => {
    const file = written.grade_files?.[path];
    const content = contentOf(file).replaceAll('\r\n', '\n');
    return [path, typeof file === 'object' ? { ...file, content } : content];
  });
  return mended.length === 0
    ? written
    : { ...written, grade_files: { ...written.grade_files, ...Object.fromEntries(mended) } };
}

/** The same for a file that is packed. A script whose first line ends in LF may carry a binary, and is left alone. */
export function withLfScript(entry: TarEntry): TarEntry {
  if (entry.type !== 'file') return entry;
  const read = () => {
    const bytes = entry.read();
    const firstLine = bytes.toString('latin1', 0, bytes.indexOf('\n') + 1);
    if (!firstLine.endsWith('\r\n') || !isShellScript(entry.name, firstLine)) return bytes;
    return Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  };
  return { ...entry, read };
}
