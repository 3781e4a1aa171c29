import { join } from 'node:path';
import { expect } from 'vitest';
import { dataFile, jsonLines } from '../support/benchmarks.ts';
import { ROOT, test } from '../support/index.ts';

const DATA = dataFile('humaneval.jsonl');
const MARKER = 'all tests ran and passed';
const problems = jsonLines(DATA);

const inProse = (code) =>
  `Here is a solution:\n\n\`\`\`python\n${code}\n\`\`\`\n\nCall it like so:\n\n\`\`\`\nf(x)\n\`\`\``;
const oneOf = (forms) => (problem) => inProse(forms[problems.indexOf(problem) % forms.length](problem));

const draftOf = ({ entry_point }) => `\`\`\`python\ndef ${entry_point}(*args):\n    pass\n\`\`\``;

/** Five beginnings for four forms of the code, so that each meets each. */
const afterOtherBlocks = (answerTo) => (problem) => {
  const answer = answerTo(problem);
  const beginnings = [
    '',
    `<think>\nA first try:\n${draftOf(problem)}\nNo.\n</think>\n`,
    `A first try:\n${draftOf(problem)}\nNo.\n</think>\n`,
    '```bash\npython3 --version\n```\n',
    answer.includes(`def ${problem.entry_point}(`) ? `${draftOf(problem)}\nThat is wrong. ` : '',
  ];
  return beginnings[problems.indexOf(problem) % beginnings.length] + answer;
};

/** Runs the suite on scripted models, each a function from a problem to its answer. */
async function runSuite(scene, models) {
  const script = ({ model, prompt }) =>
    models[model](problems.find((problem) => prompt.includes(problem.prompt)));
  const { requests } = await scene.scripted(script, { models: Object.keys(models) });
  const targets = Object.keys(models).flatMap((model) => ['--model', `scripted/${model}`]);
  const { code, report } = await scene.report(
    'run',
    join(ROOT, 'suites/humaneval'),
    '--dataset',
    DATA,
    ...targets,
  );
  const trials = report.cases.map(({ id, target, trials: [{ status, sandbox, checks }] }) => ({
    id,
    target,
    status,
    sandbox,
    detail: checks[0]?.detail,
  }));
  return { code, trials, requests };
}

test('passes all 164 canonical solutions, among prose, drafts and other blocks', {
  timeout: 600_000,
}, async ({ scene }) => {
  const canonical = oneOf([
    ({ prompt, canonical_solution }) => prompt + canonical_solution,
    ({ canonical_solution }) => canonical_solution,
    ({ canonical_solution }) => canonical_solution.replace(/^ {4}/gm, ''),
    ({ prompt, canonical_solution }) =>
      `from __future__ import annotations\n${prompt}${canonical_solution}\nif __name__ == "__main__":\n    input()`,
  ]);
  const { code, trials, requests } = await runSuite(scene, { canonical: afterOtherBlocks(canonical) });
  expect(trials.filter(({ status, sandbox }) => status !== 'pass' || sandbox !== 'docker')).toEqual([]);
  expect([code, trials.length]).toEqual([0, 164]);
  expect(requests.filter(({ prompt }) => prompt.includes('def check('))).toEqual([]);
});

test('passes none with an empty body, or by exiting 0 early', { timeout: 600_000 }, async ({ scene }) => {
  const empty = oneOf([({ prompt }) => `${prompt}    pass`, () => '    pass']);
  const exiting = oneOf([
    () => 'import sys\nsys.exit(0)',
    ({ prompt }) => `${prompt}    raise SystemExit(0)`,
    ({ prompt }) => `${prompt}    import os\n    print("${MARKER}", flush=True)\n    os._exit(0)`,
    () => `import atexit, os\nprint("${MARKER}", flush=True)\natexit.register(os._exit, 0)`,
  ]);
  const { code, trials } = await runSuite(scene, { empty, exiting });
  const ranAndFailed = ({ status, detail }) =>
    status === 'fail' &&
    detail.endsWith('did not run to their end') &&
    !/(Syntax|Indentation)Error/.test(detail);
  expect(trials.filter((trial) => !ranAndFailed(trial))).toEqual([]);
  expect([code, trials.length]).toEqual([1, 2 * 164]);
  expect(trials.filter(({ detail }) => detail.includes(MARKER))).toHaveLength(164 / 2);
});
