import { expect, it } from 'vitest';
import { call, play, scriptedModel } from '../testing/trials.ts';
import { policyRefusal } from './policy.ts';

const rules = (actions) => Object.entries(actions).map(([pattern, action]) => ({ pattern, action }));
const allows = (actions, command) => !policyRefusal(rules(actions), 'run_command', { command });

it.each([
  [{}, true],
  [{ '@coder write': 'deny' }, true],
  [{ '@coder': 'deny' }, false],
  [{ '@coder exec': 'ask' }, false],
  [{ '@coder': 'deny', '@coder exec': 'allow' }, true],
  [{ '@coder exec git': 'allow', run_command: 'deny' }, true],
  [{ '@coder exec git push': 'deny', 'run_command git': 'allow' }, false],
  [{ '@coder exec': 'allow', run_command: 'deny' }, false],
  [{ '@Coder exec': 'allow', '@coder exec git': 'deny' }, false],
  [{ '@coder exec': 'ask', run_command: 'allow' }, false],
])('under %j, whether git push is allowed is %s', (actions, expected) => {
  expect(allows(actions, 'git push origin')).toBe(expected);
});

it.each([
  'true; rm a',
  'true && rm a',
  'ls | xargs rm',
  'true\nrm a',
  '(rm a)',
  'echo "$(rm a)"',
  'echo `rm a`',
  '"r"m a',
  '\\rm a',
  '/bin/rm a',
  'A=b env -i C=d rm a',
  'timeout 5 rm a',
  '2>/dev/null rm a',
  'if true; then rm a; fi',
  'for f in a; do rm $f; done',
  'sh -c "true; rm a"',
  'bash -ce "rm a"',
  'eval "rm a"',
  'f() { rm a; }; f',
  'echo $(true)#; rm a',
  '$(true) rm a',
  '((rm a))',
  '[[ a || rm a ]]',
  'echo $(( $(rm a) + 1 ))',
  'echo $((1 << 2))\nrm a',
  'echo `echo \\`rm a\\``',
  "true # it's\nrm a",
  "cat <<'END'\nit's\nEND\nrm a",
])('finds the denied command in %j', (command) => {
  expect(allows({ '@coder exec rm': 'deny' }, command)).toBe(false);
});

it.each([
  ['git add . && git commit -m "a; rm (b)" 2>&1', true],
  ['git commit -F - <<END\nrm is gone\nEND', true],
  ['git status; ls', false],
  ['git log $(ls)', false],
  ['./git status', false],
  ['> a', false],
])('with only git allowed, %j is allowed: %s', (command, expected) => {
  expect(allows({ '@coder exec': 'deny', '@coder exec git': 'allow' }, command)).toBe(expected);
});

it.each(['tests/a', './tests/a', 'src/../tests/a', '/tmp/w/tests/a', '../w/tests/a'])('knows %s', (path) => {
  const policy = rules({ '@coder write tests/': 'deny' });
  expect(policyRefusal(policy, 'write_file', { path }, '/tmp/w')).toContain('denies');
});

it('does not run a denied call, which still counts as called', async () => {
  const model = scriptedModel(call('write_file', { path: 'a', content: '' }), 'done');
  const checks = [{ file_absent: 'a' }, { tool_called: '@coder write' }];
  const result = await play({ mode: 'coder', policy: rules({ '@coder write': 'ask' }), checks }, { model });
  expect(result).toMatchObject({
    status: 'pass',
    tool_calls: [{ denied: expect.stringContaining('approval') }],
  });
});
