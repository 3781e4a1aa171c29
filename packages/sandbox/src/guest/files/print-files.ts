import type { SandboxFile } from '../../sandbox.ts';
import { printBytes, quote } from '../quote.ts';

/** Well within what one argument may hold. */
const MAX_SCRIPT_BYTES = 64 * 1024;
const MAX_CONTENT_BYTES = 8 * 1024;

/**
 * Shell text that writes small, ordinary files with built-ins alone, which costs less than starting tar. It fails,
 * perhaps part of the way through, where anything stands in a file's place. Undefined for files that need tar.
 */
export function printFiles(root: string, files: readonly SandboxFile[]): string | undefined {
  const isPlain = ({ path, content, mode = 0o644 }: SandboxFile) =>
    mode === 0o644 && !path.includes('/') && content.length <= MAX_CONTENT_BYTES;
  if (!files.every(isPlain)) return undefined;
  const writes = files.map(({ path, content }) => {
    const file = quote(`${root}/${path}`);
    return `[ ! -e ${file} ] && [ ! -L ${file} ] && ${printBytes(Buffer.from(content))} >${file}`;
  });
  const text = [`[ ! -L ${quote(root)} ] && [ -r ${quote(root)} ]`, ...writes].join(' && ');
  return Buffer.byteLength(text) <= MAX_SCRIPT_BYTES ? text : undefined;
}
