import { isUtf8 } from 'node:buffer';
import { plural, quote } from '@evalq/core';
import type { FileRead, Sandbox } from '@evalq/sandbox';
import { relativePath } from './relative-path.ts';
import { failure, refusal, type ToolOutcome } from './tool.ts';
import { workspaceTool } from './workspace-tool.ts';

const MAX_READ_BYTES = 64 * 1024;
const MAX_PATCH_BYTES = 8 * 1024 * 1024;
const PATH = 'Relative to the workspace.';

export const readFile = workspaceTool({
  name: 'read_file',
  description: 'Reads a text file in the workspace.',
  fields: { path: PATH },
  async run({ path }, sandbox, { user }) {
    const file = await read(sandbox, path, MAX_READ_BYTES, user);
    if (file.kind !== 'file') return unread(path, file.kind);
    if (file.content.includes(0)) return failure(`${quote(path)} is not a text file`);
    const note = file.truncated
      ? `\n[file truncated: only the first ${MAX_READ_BYTES / 1024} KiB are shown]`
      : '';
    return { text: `${file.content.toString()}${note}` || '[the file is empty]' };
  },
});

export const writeFile = workspaceTool({
  name: 'write_file',
  description: 'Creates or replaces a file in the workspace, and any directories that it needs.',
  fields: { path: PATH, content: 'The whole content of the file.' },
  run: ({ path, content }, sandbox, { user }) =>
    write(sandbox, path, content, `Wrote ${plural(Buffer.byteLength(content), 'byte')} to ${path}`, user),
});

export const patchFile = workspaceTool({
  name: 'patch_file',
  description: 'Replaces one piece of text in a file of the workspace.',
  fields: {
    path: PATH,
    old: 'Text that occurs exactly once in the file.',
    new: 'The text to put in its place.',
  },
  async run({ path, old, new: replacement }, sandbox, { user }) {
    if (old === '') return failure('old must not be empty; write_file replaces a whole file');
    const file = await read(sandbox, path, MAX_PATCH_BYTES, user);
    if (file.kind !== 'file') return unread(path, file.kind);
    if (file.truncated) return failure(`${quote(path)} is over 8 MiB, too large to patch`);
    if (!isUtf8(file.content)) return failure(`${quote(path)} is not UTF-8 text`);

    const text = file.content.toString();
    // Models write \n whatever the file holds, and cannot see the difference.
    const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
    const spelled = (piece: string) => (isCrlf ? piece.replace(/\r?\n/g, '\r\n') : piece);
    const sought = spelled(old);
    const at = text.indexOf(sought);
    if (at < 0)
      return failure(`old does not occur in ${quote(path)}; it must match exactly, spaces included`);
    if (text.includes(sought, at + 1)) {
      return failure(`old occurs more than once in ${quote(path)}; include more of the text around it`);
    }
    const patched = text.slice(0, at) + spelled(replacement) + text.slice(at + sought.length);
    return write(sandbox, path, patched, `Patched ${path}`, user);
  },
});

async function read(sandbox: Sandbox, path: string, maxBytes: number, user?: string): Promise<FileRead> {
  const relative = relativePath(path, sandbox.paths.workspace);
  return relative === undefined ? { kind: 'outside' } : sandbox.read('workspace', relative, maxBytes, user);
}

async function write(
  sandbox: Sandbox,
  path: string,
  content: string,
  done: string,
  user?: string,
): Promise<ToolOutcome> {
  const relative = relativePath(path, sandbox.paths.workspace);
  if (relative === undefined) return outside(path);
  const result = await sandbox.write(relative, content, user);
  if (result.kind === 'outside') return outside(path);
  return result.kind === 'failed' ? failure(`cannot write ${quote(path)}: ${result.reason}`) : { text: done };
}

function unread(path: string, why: Exclude<FileRead['kind'], 'file'>): ToolOutcome {
  if (why === 'outside') return outside(path);
  const reasons = { missing: 'does not exist', other: 'is not a regular file', unreadable: 'cannot be read' };
  return failure(`${quote(path)} ${reasons[why]}`);
}

function outside(path: string): ToolOutcome {
  return refusal(`${quote(path)} is not a path inside the workspace`);
}
