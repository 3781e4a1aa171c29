import { loadSuites } from '@evalq/suite';
import { project, refusal } from '@evalq/suite/testing/project';
import { expect, test } from 'vitest';
import { agentTarget, exec, play, scriptedModel, toolResults } from './testing/trials.ts';

const FIRST = {
  name: 'first',
  prompt: 'Write a.',
  grade_files: { 'hidden.sh': 'test -f a' },
  checks: [{ command: { run: 'sh hidden.sh' } }, { contains: 'one' }],
};
const SECOND = { name: 'second', prompt: 'Write b.', files: { given: 'x' }, checks: [{ file_exists: 'b' }] };

async function caseOf(keys) {
  const root = project({ 's.yaml': { cases: [{ id: 'c', mode: 'coder', ...keys }] } });
  return (await loadSuites(['s.yaml'], root)).suites[0].cases[0];
}

const run = async (keys, options) => play({}, { frozen: await caseOf(keys), ...options });

test("each step is a new conversation in the same workspace, without the last step's grade files", async () => {
  const model = scriptedModel(exec('ls; touch a'), 'one', exec('ls; touch b'), 'two');
  const keys = { steps: [FIRST, SECOND], checks: [{ not_contains: 'one' }] };
  const result = await run(keys, { model });

  expect(result).toMatchObject({ status: 'pass', score: 1, turns: 4, final: 'two' });
  expect(result.checks).toHaveLength(4);
  expect(model.requests[2].messages).toEqual([{ role: 'user', text: 'Write b.' }]);
  expect(toolResults(result)).toEqual(['exit code: 0', 'exit code: 0\na\ngiven\n']);

  const stored = {
    record: { ...result, run_id: 'earlier' },
    evidence: result.evidence,
    grading: result.grading,
  };
  expect(await run(keys, { stored })).toMatchObject({ status: 'pass', score: 1, reused_from: 'earlier' });
});

test.each([
  ['the mean of the steps', {}, {}, {}, { status: 'fail', score: 0.75 }],
  ['the last step alone', { step_score: 'last' }, {}, {}, { status: 'pass', score: 1 }],
  ['the steps up to one below its min_score', {}, { min_score: 0.6 }, {}, { status: 'fail', score: 0.5 }],
  [
    'the steps up to a setup that their failure broke',
    {},
    {},
    { setup: ['cat a'] },
    { status: 'fail', score: 0.5 },
  ],
])('the score is of %s', async (_, keys, first, second, expected) => {
  const steps = [
    { ...FIRST, ...first },
    { ...SECOND, ...second },
  ];
  const target = agentTarget('touch b; echo one');
  expect(await run({ ...keys, steps }, { target })).toMatchObject(expected);
});

test('a setup that fails after steps that passed is not held against the candidate', async () => {
  const steps = [FIRST, { ...SECOND, setup: ['false'] }];
  const result = await run({ steps }, { target: agentTarget('touch a; echo one') });
  expect(result).toMatchObject({ error_source: 'setup', error: expect.stringMatching(/^step second: /) });
  expect(result.grading).toBeUndefined();
});

test('each step has its own time', async () => {
  const steps = (timeout) => [
    { name: 'a', prompt: 'A.', checks: [{ contains: 'done' }] },
    { name: 'b', prompt: 'B.', checks: [{ contains: 'done' }], timeout },
  ];
  const slow = () => ({ model: scriptedModel({ text: 'done', ownMs: 40_000 }) });
  const keys = { mode: 'chat', timeout: '1m' };
  expect(await run({ ...keys, steps: steps() }, slow())).toMatchObject({
    status: 'pass',
    duration_ms: 80_000,
  });
  expect((await run({ ...keys, steps: steps('30s') }, slow())).error).toContain('timeout of 30s');
});

test.each([
  [{ prompt: 'Go.', steps: [SECOND] }, 'each step has its own prompt'],
  [{ steps: [SECOND, SECOND] }, 'two steps have one name'],
  [{ steps: [SECOND, { ...FIRST, checks: [] }] }, 'the step first has no check'],
])('%j is refused', async (keys, message) => {
  expect(await refusal(caseOf(keys))).toContain(message);
});

test("an agent's record of one step is not taken for the next step's", async () => {
  const script = `[ -f a ] && echo two || { touch a; echo '{"final": "one", "cost_usd": 1}' > "$EVALQ_RECORD"; }`;
  const result = await run({ steps: [FIRST, SECOND] }, { target: agentTarget(script) });
  expect(result).toMatchObject({ final: 'two', cost: 1e9 });
});
