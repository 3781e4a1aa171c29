import { execFileSync } from 'node:child_process';
import { readCommandLine } from '@evalq/core';
import { processEngine } from '@evalq/sandbox/process';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { exec, play, scriptedModel, toolResults } from '../testing/trials.ts';
import { jailCommand } from './jail.ts';

const engine = processEngine();
let sandbox;
const jail = (line) => jailCommand(line, ['cat', 'spec'], sandbox);

beforeAll(async () => {
  sandbox = await engine.open({ runId: 'r', trialId: 't', resources: {} }, new AbortController().signal);
  const links =
    'mkdir -p d/e; ln -s "$HOME" out; ln -s "$HOME" "my out"; ln -s ../gone dangling; ln -s .. d/up; ln -s d in';
  await sandbox.run({ argv: ['sh', '-c', links], timeoutMs: 60_000 });
});

afterAll(async () => {
  await sandbox.close();
  await engine.close();
});

const REFUSED = {
  'no shell': [
    'cat a | spec',
    'cat a|spec',
    'cat a; cat b',
    'cat a && cat b',
    'cat a || cat b',
    'cat a &',
    'cat a\ncat b',
    'cat a # note\ncat b',
    'cat a > b',
    'cat a>>b',
    'cat a 2>&1',
    'cat < a',
    'cat <<END\nx\nEND',
    'cat <(spec)',
    '(cat a)',
    'cat $(spec)',
    'cat "$(spec)"',
    'cat `spec`',
    'cat "`spec`"',
    'cat $HOME',
    'cat "$HOME"',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
    'cat "${HOME}"',
    "cat $'\\x2fetc'",
    'cat ~/a',
    'cat *',
    'cat "a',
    "cat 'a",
    'cat "a\\"',
  ],
  'is not allowed': [
    'rm a',
    '',
    './cat a',
    '/bin/cat a',
    'catalog',
    'A=b cat a',
    'sh -c "cat a"',
    '"cat a"',
    'git',
  ],
  'inside the workspace': [
    'cat ..',
    'cat ../a',
    'cat d/../../a',
    'cat "../a"',
    "cat .'.'/a",
    'cat \\.\\./a',
    'cat /etc/passwd',
    'cat "/"etc/passwd',
    'cat -- /etc/passwd',
    'cat out',
    'cat out/a',
    'cat "my out/a"',
    'cat dangling',
    'cat d/up/../a',
    'spec --out=../x',
    'spec --out=/etc/x',
    'spec --out="my out/x"',
    'spec --out ../x',
    'spec --out=out/x',
    'spec --set=dir=../x',
    'spec -o/etc/x',
    'spec -o../x',
    'spec -vxo../x',
    'spec -oout/x',
    'spec of=/etc/x',
    'spec @/etc/x',
    'spec --in=a,../x',
    'spec --in=out,a',
    'spec --path=a:/etc',
    'spec file:///etc/passwd',
    `cat ${'./'.repeat(3000)}out/a`,
  ],
  'too many': [`spec ${'a=b'.repeat(2000)}`],
};

for (const [reason, lines] of Object.entries(REFUSED)) {
  it.each(lines.map((line) => [line.slice(0, 40), line]))(`refuses %j: ${reason}`, async (_, line) => {
    expect(await jail(line)).toEqual({ refused: expect.stringContaining(reason) });
  });
}

it.each([
  ['cat a', ['a']],
  ['  cat \t a \n', ['a']],
  ['cat a \\\n b', ['a', 'b']],
  ['cat "a b" \'c d\' e\\ f ""', ['a b', 'c d', 'e f', '']],
  ['cat . ./a d/../a in/e ..a a..b', ['.', './a', 'd/../a', 'in/e', '..a', 'a..b']],
  ['spec new "fix a | b; c && d > e (really?)"', ['new', 'fix a | b; c && d > e (really?)']],
  ["spec new '$(x) `y` $HOME *'", ['new', '$(x) `y` $HOME *']],
  ['spec new "it\'s \\"5\\" for $5, \\$HOME \\d"', ['new', 'it\'s "5" for $5, $HOME \\d']],
  ['spec new "add GET /hello, see ../notes"', ['new', 'add GET /hello, see ../notes']],
  ['spec --why="serves /hello" "two\nlines"', ['--why=serves /hello', 'two\nlines']],
  [
    'spec --out=d/x -o d/x -la https://example.com/a',
    ['--out=d/x', '-o', 'd/x', '-la', 'https://example.com/a'],
  ],
  ['spec HEAD~1..main issue#4 # why', ['HEAD~1..main', 'issue#4']],
])('allows %j', async (line, args) => {
  expect((await jail(line)).argv?.slice(1)).toEqual(args);
});

it('allows a long text as an argument', async () => {
  for (const text of ['word '.repeat(100), 'word '.repeat(2000)]) {
    expect(await jail(`spec new "${text}"`)).toEqual({ argv: ['spec', 'new', text] });
  }
});

it('splits a line that it accepts exactly as sh does', () => {
  const line = fc
    .string({ unit: fc.constantFrom(...'ab  \'"\\#=;$'), maxLength: 12 })
    .map((text) => `x ${text} y`);
  const property = fc.property(line, (text) => {
    const { commands, shellSyntax } = readCommandLine(text);
    // Inside double quotes, $# and $$ are taken as text.
    fc.pre(!shellSyntax && !/\$[#$]/.test(text));
    expect(commands).toEqual([
      execFileSync('sh', ['-c', `printf '%s\\n' ${text}`], { encoding: 'utf8' })
        .split('\n')
        .slice(0, -1),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it('tells the model and the record of a refusal, and runs the rest with no shell', async () => {
  const model = scriptedModel(exec('echo x > a'), exec('echo "x > a"'), 'done');
  const checks = [{ file_absent: 'a' }, { tool_called: '@coder exec echo x' }];
  const result = await play({ mode: 'coder', allow_commands: ['echo'], checks }, { model });
  expect(result.status).toBe('pass');
  expect(result.tool_calls[0].denied).toContain('a redirect (>)');
  expect(model.requests[1].messages.at(-1)).toMatchObject({
    is_error: true,
    text: expect.stringContaining('Refused'),
  });
  expect(toolResults(result)[1]).toBe('exit code: 0\nx > a\n');
});
