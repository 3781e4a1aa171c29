import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { deflateSync, inflateSync } from 'node:zlib';

export interface GitFile {
  mode: '100644' | '100755' | '120000';
  /** For a link, its target. */
  content: Buffer;
}

/** The search for the shortest diff is quadratic. Past this many edits a file is replaced whole. */
const MAX_EDITS = 1000;
const BINARY_LINE_BYTES = 52;
const BASE85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const NOTHING = Buffer.alloc(0);

/** One file's change, as `git diff --binary` writes it. */
export async function filePatch(path: string, from?: GitFile, to?: GitFile): Promise<string> {
  if (from && to && (from.mode === '120000') !== (to.mode === '120000'))
    return (await filePatch(path, from)) + (await filePatch(path, undefined, to));
  const [a, b] = [quoteName(`a/${path}`), quoteName(`b/${path}`)];
  const lines = [`diff --git ${a} ${b}`];
  if (!from) lines.push(`new file mode ${to?.mode}`);
  else if (!to) lines.push(`deleted file mode ${from.mode}`);
  else if (from.mode !== to.mode) lines.push(`old mode ${from.mode}`, `new mode ${to.mode}`);

  const [before, after] = [from?.content ?? NOTHING, to?.content ?? NOTHING];
  if (!before.equals(after)) {
    lines.push(`index ${blobId(from)}..${blobId(to)}${from?.mode === to?.mode ? ` ${to?.mode}` : ''}`);
    if (isText(before) && isText(after)) {
      lines.push(`--- ${from ? a : '/dev/null'}`, `+++ ${to ? b : '/dev/null'}`);
      lines.push(await hunks(before.toString(), after.toString()));
    } else {
      lines.push('GIT binary patch', literal(after), literal(before));
    }
  }
  return `${lines.join('\n')}\n`;
}

function isText(content: Buffer): boolean {
  return !content.includes(0) && isUtf8(content);
}

function blobId(file: GitFile | undefined): string {
  if (!file) return '0'.repeat(40);
  return createHash('sha1').update(`blob ${file.content.length}\0`).update(file.content).digest('hex');
}

async function hunks(before: string, after: string): Promise<string> {
  const { structuredPatch } = await import('diff');
  const options = { context: 3, maxEditLength: MAX_EDITS };
  const found = before && after ? structuredPatch('', '', before, after, '', '', options) : undefined;
  const range = (start: number, count: number) => `${count === 0 ? start - 1 : start},${count}`;
  return (found?.hunks ?? [replacement(before, after)])
    .map(
      ({ oldStart, oldLines, newStart, newLines, lines }) =>
        `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join('\n')}`,
    )
    .join('\n');
}

function replacement(before: string, after: string) {
  const side = (sign: string, text: string) => {
    const lines =
      text === ''
        ? []
        : text
            .replace(/\n$/, '')
            .split('\n')
            .map((line) => sign + line);
    const isOpen = text !== '' && !text.endsWith('\n');
    return { count: lines.length, lines: isOpen ? [...lines, '\\ No newline at end of file'] : lines };
  };
  const [removed, added] = [side('-', before), side('+', after)];
  const lines = removed.lines.concat(added.lines);
  return { oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines };
}

/** Deflated, in base 85. Each line starts with a letter for its length: A to Z, then a to z. */
function literal(content: Buffer): string {
  const deflated = deflateSync(content);
  let text = `literal ${content.length}\n`;
  for (let at = 0; at < deflated.length; at += BINARY_LINE_BYTES) {
    const bytes = deflated.subarray(at, at + BINARY_LINE_BYTES);
    const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
    const digits = [BASE85[9 + bytes.length]];
    for (let word = 0; word < padded.length; word += 4)
      for (let power = 85 ** 4; power >= 1; power /= 85)
        digits.push(BASE85[Math.floor(padded.readUInt32BE(word) / power) % 85]);
    text += `${digits.join('')}\n`;
  }
  return text;
}

const DIGIT_VALUES = Array.from({ length: 128 }, (_, code) => BASE85.indexOf(String.fromCharCode(code)));

/** The binary files that a patch of `filePatch` holds, each as it is after the change and before. */
export function* binaryContents(patch: string): Generator<Buffer> {
  for (const { 0: heading, index } of patch.matchAll(/(?<=\n)literal \d+\n/g)) {
    const lines = patch.slice(index + heading.length, patch.indexOf('\n\n', index)).split('\n');
    yield inflateSync(Buffer.concat(lines.map(decodeLine)));
  }
}

function decodeLine(line: string): Buffer {
  const digit = (at: number) => DIGIT_VALUES[line.charCodeAt(at)] ?? 0;
  const bytes = Buffer.allocUnsafe(BINARY_LINE_BYTES);
  for (let word = 0; 5 * word + 1 < line.length; word++) {
    let value = 0;
    for (let place = 1; place <= 5; place++) value = value * 85 + digit(5 * word + place);
    bytes.writeUInt32BE(value, 4 * word);
  }
  return bytes.subarray(0, digit(0) - 9);
}

function quoteName(name: string): string {
  if (!/[\s"\\\p{Cc}]/u.test(name)) return name;
  const octal = (found: string) =>
    [...Buffer.from(found)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`);
  return `"${name.replace(/["\\\p{Cc}]/gu, (found) => octal(found).join(''))}"`;
}
