import { expect, it } from 'vitest';
import { call, exec, play, scriptedModel, toolResults } from '../testing/trials.ts';

const use = (fields, ...calls) =>
  play({ mode: 'coder', ...fields }, { model: scriptedModel(...calls, 'done') });
const read = (path) => call('read_file', { path });
const patch = (path, old, replacement) => call('patch_file', { path, old, new: replacement });

it('writes, patches and reads, keeping text literal', async () => {
  const write = call('write_file', { path: 'a b/é.txt', content: '\ufeffone two' });
  const result = await use({}, write, patch('./a b/é.txt', 'two', '$& $1'), read('a b/é.txt'));
  expect(toolResults(result).at(-1)).toBe('\ufeffone $& $1');
});

it('patches a CRLF file with LF text, and keeps its line ends', async () => {
  const result = await use({ files: { a: 'one\r\ntwo\r\n' } }, patch('a', 'one\ntwo', '1\n2'), read('a'));
  expect(toolResults(result).at(-1)).toBe('1\r\n2\r\n');
});

it.each([
  [patch('a', 'aa', 'b'), /more than once/],
  [patch('a', 'z', 'b'), /does not occur/],
  [patch('a', '', 'b'), /must not be empty/],
  [patch('latin', 'x', 'y'), /not UTF-8/],
  [read('absent'), /does not exist/],
  [read('.'), /not a regular file/],
  [read('binary'), /not a text file/],
  [call('write_file', { path: 'a/b', content: '' }), /cannot write/],
  [exec('echo \0'), /NUL/],
  [exec(`echo ${'x'.repeat(130_000)}`), /over 120 KiB/],
])('explains failure %#', async (step, message) => {
  const setup = ["printf 'x\\351' > latin; printf '\\0' > binary"];
  const result = await use({ files: { a: 'aaa' }, setup }, step);
  expect(result.status).toBe('pass');
  expect(toolResults(result)[0]).toMatch(message);
});

it('refuses paths that leave the workspace, by name or by link', async () => {
  const setup = ['echo private > "$HOME/note"; ln -s "$HOME" out; ln -s "$HOME/new" dangling'];
  const write = (path) => call('write_file', { path, content: 'x' });
  const steps = [
    read('../x'),
    read('/x'),
    read('out/note'),
    write('out/x'),
    write('dangling'),
    patch('out/note', 'p', ''),
  ];
  const result = await use({ setup }, ...steps);
  expect(result.tool_calls.map(({ denied }) => denied)).toEqual(
    steps.map(() => expect.stringContaining('inside the workspace')),
  );
});

it('caps and flags long output', async () => {
  const model = scriptedModel(exec('seq 200000 | tee big; exit 4'), read('big'), 'done');
  const result = await play({ mode: 'coder' }, { model });
  const [command, file] = model.requests[2].messages
    .filter(({ role }) => role === 'tool')
    .map(({ text }) => text);
  expect(command).toMatch(/^exit code: 4\n1\n2\n.*200000\n\n\[output truncated/s);
  expect(command.length).toBeLessThan(17_000);
  expect(file).toMatch(/file truncated/);
  expect(result.tool_calls[0].exit_code).toBe(4);
});
