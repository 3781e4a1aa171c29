// Users' own graders, through the built command and the library.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { containersOf, MODEL, ROOT, runCommand, test, trialsOf, until } from '../support/index.ts';

/** Each scores the share of the row's words that the answer holds, times the factor in a neighbouring file. */
const GRADERS = {
  'grade.py': `from evalq import GraderResult, Trial
from words import share

def grade(trial: Trial) -> GraderResult:
    factor = float(open("factor.txt").read())
    return {"score": share(trial.answer, trial.row["words"]) * factor, "reason": "py", "metrics": {"factor": factor}}
`,
  'words.py':
    'def share(text, words):\n    return sum(word in text for word in words.split()) / len(words.split())\n',
  'grade.js': `const factor = Number(require('node:fs').readFileSync(__dirname + '/factor.txt', 'utf8'));
module.exports = ({ answer, row }) => {
  const words = row.words.split(' ');
  return { score: (words.filter((word) => answer.includes(word)).length / words.length) * factor, reason: 'js' };
};`,
  'grade.ts': `import { readFileSync } from 'node:fs';
import type { GraderResult, Trial } from 'evalq';
import { Language, share } from './lib/words';
import keys from './keys.json';
const factor: number = await Promise.resolve(Number(readFileSync(new URL('factor.txt', import.meta.url))));
export default ({ answer, row }: Trial): GraderResult => ({ score: share(answer, row[keys.words] as string) * factor, reason: Language.Ts });`,
  'lib/words.ts': `export enum Language { Ts = 'ts' }
export const share = (text: string, words: string) => words.split(' ').filter((word) => text.includes(word)).length / words.split(' ').length;`,
  'keys.json': '{"words": "words"}',
  'factor.txt': '1',
};

function writeGraded(scene, rows) {
  const checks = ['py', 'js', 'ts'].map((ending) => ({
    script: { path: `grade.${ending}`, threshold: 0.5 },
  }));
  scene.write('suites/s.yaml', { cases: [{ id: 'c', dataset: { rows }, prompt: 'Name colours', checks }] });
}

const gradesOf = (report) => trialsOf(report).map(({ checks }) => checks.map(({ detail }) => detail));
const inEach = (text) => ['py', 'js', 'ts'].map((language) => `${text}: ${language}`);

test.for(['run', 'submit'])(
  'graders in three languages give scores and reasons on `%s`',
  async (command, { scene }) => {
    const provider = await scene.scripted(() => 'red green');
    if (command === 'submit') await scene.fleet(1);
    for (const [name, source] of Object.entries(GRADERS)) scene.write(`suites/${name}`, source);
    writeGraded(scene, [{ words: 'red blue' }, { words: 'red blue pink grey' }]);

    const { report } = await scene.report(command, ...MODEL);
    expect(gradesOf(report)).toEqual([inEach('score 0.5'), inEach('score 0.25, below 0.5')]);
    expect(trialsOf(report)).toMatchObject([
      { status: 'pass', score: 0.5, checks: [{ metrics: { factor: 1 } }, {}, {}] },
      { status: 'fail', score: 0.25 },
    ]);

    // The next test regrades without a fleet.
    if (command === 'run') return expect(await containersOf(report.run_id)).toEqual([]);
    scene.write('suites/factor.txt', '0.5');
    const regraded = (await scene.report('regrade', 'latest')).report;
    expect(gradesOf(regraded)).toEqual([inEach('score 0.25, below 0.5'), inEach('score 0.125, below 0.5')]);
    expect(provider.requests).toHaveLength(2);
    for (const { run_id } of [report, regraded])
      await until(async () => (await containersOf(run_id)).length === 0);
  },
);

test('a grader sees the workspace, its errors do not count, and no answer is bought twice', async ({
  scene,
}) => {
  const write = runCommand('ls -R /evalq/harness > seen; echo 3 > n');
  const provider = await scene.scripted(({ turn }) => (turn === 0 ? write : 'done'));
  const inWorkspace = (last) =>
    `def grade(trial):\n    assert "grader" not in open("seen").read()\n    return ${last}\n`;
  scene.write('suites/count.py', inWorkspace('int(open("n").read()) / 0'));
  scene.write(
    'suites/copy.mjs',
    `import fs from 'node:fs'; export default () => fs.readFileSync('n', 'utf8') / 4;`,
  );
  scene.write('suites/broken.py', 'import no_such_module\n');
  const checks = [
    { script: { path: 'count.py', workspace: true } },
    { script: { path: 'copy.mjs', workspace: true, image: 'evalq-base:local' } },
  ];
  const cases = [
    { id: 'files', mode: 'coder', prompt: 'Go.', checks },
    { id: 'unloadable', prompt: 'Never sent.', checks: [{ script: 'broken.py' }] },
  ];
  scene.write('suites/s.yaml', { cases });

  const first = await scene.report('run', ...MODEL);
  const errors = [
    { error_source: 'grader', error: expect.stringMatching(/ZeroDivisionError[\s\S]*"count.py", line 3/) },
    { error_source: 'grader', error: expect.stringContaining("No module named 'no_such_module'") },
  ];
  expect(trialsOf(first.report)).toMatchObject(errors);
  expect(first.report.cases.map(({ status }) => status)).toEqual(['incomplete', 'incomplete']);
  expect(trialsOf((await scene.report('resume', 'latest')).report)).toMatchObject(errors);

  scene.write('suites/count.py', inWorkspace('int(open("n").read()) / 3'));
  const { report } = await scene.report('regrade', 'latest', '--filter', 'files');
  expect(trialsOf(report)).toMatchObject([{ status: 'fail', checks: [{ score: 1 }, { score: 0.75 }] }]);
  expect(provider.requests).toHaveLength(2);
});

test('in the library, plain functions are graders and targets of a local run', async ({ scene }) => {
  const { run, submit, openRun } = await import(pathToFileURL(join(ROOT, 'dist/index.js')).href);
  const checks = [{ script: { function: 'cites', threshold: 0.5 } }];
  const rows = [{ q: 'a' }, { q: 'flaky' }, { q: 'crash' }];
  scene.write('suites/s.yaml', {
    cases: [{ id: 'c', dataset: { rows }, prompt: ['Hi', '{{ q }}'], checks }],
  });
  let [calls, isFlaky] = [0, true];
  const targets = {
    app({ prompt, messages }) {
      calls++;
      if (prompt === 'crash') throw new Error('the app broke');
      return { answer: `<think>hm</think>${messages.length}`, context: [prompt] };
    },
  };
  const graders = {
    async cites({ answer, context, row }) {
      if (row.q === 'flaky' && isFlaky) throw new Error('not yet');
      return { score: 0.5, reason: `${answer} ${context}` };
    },
  };
  const where = { cwd: scene.directory, processEnv: scene.env };

  const report = await run({ ...where, targets, graders });
  expect(trialsOf(report)).toMatchObject([
    { status: 'pass', checks: [{ detail: 'score 0.5: 3 a' }] },
    { error_source: 'grader', error: expect.stringContaining('not yet') },
    { error_source: 'candidate', error: expect.stringContaining('the app broke') },
  ]);

  isFlaky = false;
  const handle = await openRun(report.run_id, where);
  await expect(handle.resume()).rejects.toThrow(/needs the function cites/);
  expect(trialsOf(await handle.resume({ targets, graders }))[1].status).toBe('pass');
  expect(calls).toBe(6);

  await expect(submit({ ...where, targets, graders })).rejects.toThrow(/cannot be sent to a fleet/);
  await expect(submit({ ...where, target: 'nothing' })).rejects.toThrow(/needs the function cites/);
});
