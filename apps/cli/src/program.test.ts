import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { COMMANDS } from './command-table.ts';
import { runProgram } from './program.ts';

const manual = readFileSync(new URL('../../../docs/cli.md', import.meta.url), 'utf8');

test.for(['', ...COMMANDS.map(({ usage }) => usage)])(
  'the help of `evalq %s` has an example, and the manual names the command and its flags',
  async (usage) => {
    const words = usage.split(' ').filter((word) => /^\w/.test(word));
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    const code = await runProgram([...words, '--help']);
    const help = write.mock.calls.map(([text]) => text).join('');
    write.mockRestore();

    expect([code, help]).toEqual([0, expect.stringMatching(/Example:\n {2}evalq /)]);
    for (const name of [words.join(' '), ...help.match(/(?<=^ {2})--[a-z-]+/gm)])
      expect(manual).toContain(name);
  },
);
