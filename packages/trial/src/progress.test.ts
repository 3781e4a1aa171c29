import { expect, test } from 'vitest';
import { callActivity, TrialProgress } from './progress.ts';
import { call, exec, play, scriptedModel } from './testing/trials.ts';

const asked = { phase: 'provider', model: 'p/m' };
const bash = { id: '1', name: 'Bash', arguments: '{"command":"make test"}' };

test("an agent's call is taken to be running until its next request", () => {
  const progress = new TrialProgress();
  const messages = [{ role: 'user', text: 'Fix it.' }];
  progress.follow(messages);
  progress.enter('candidate');
  expect(progress.current).toMatchObject({ phase: 'candidate', step: 'user: Fix it.' });

  messages.push({ role: 'assistant', text: '', calls: [bash], at: Date.now() + 5 });
  expect(progress.current).toEqual({ phase: 'command', step: 'make test', since: messages[1].at });

  const [first, second] = [progress.begin(asked), progress.begin({ phase: 'waiting', waiting_for: 'cap' })];
  expect(progress.current).toMatchObject({ ...asked, step: 'make test' });
  first.end();
  expect(progress.current.waiting_for).toBe('cap');
  second.end();
  expect(progress.current.phase).toBe('command');
});

test.each([
  ['lookup', '{"command":"x"}', { phase: 'tool', step: 'lookup {"command":"x"}' }],
  ['run_command', '{"command":', { phase: 'tool', step: 'run_command {"command":' }],
  ['exec_command', '{"cmd":"ls"}', { phase: 'command', step: 'ls' }],
])('a call of %s with %s', (name, json, activity) => {
  expect(callActivity({ id: '1', name, arguments: json })).toEqual(activity);
});

test('a trial passes through setup, its calls and its checks, and a judge is shown with its check', async () => {
  const progress = new TrialProgress();
  const seen = [];
  for (const name of ['enter', 'begin']) {
    const original = progress[name].bind(progress);
    progress[name] = (...args) => {
      const result = original(...args);
      seen.push(`${progress.current.phase}: ${progress.current.step}`);
      return result;
    };
  }
  const judge = scriptedModel(() => {
    progress.begin({ phase: 'judge' }).end();
    return '{"score": 1}';
  });
  const model = scriptedModel(exec('true'), call('read_file', { path: 'a' }), 'done');

  await play(
    { mode: 'coder', setup: ['touch a'], checks: [{ judge: { rubric: 'Polite' } }] },
    { model, judge, progress },
  );

  const expected = [
    'setup: starting its sandbox',
    'setup: touch a',
    'command: true',
    'tool: read_file {"path":"a"}',
    'grading: judge Polite',
    'judge: judge Polite',
    'finishing: undefined',
  ];
  expect([...new Set(seen)].filter((line) => expected.includes(line))).toEqual(expected);
});
