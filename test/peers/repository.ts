// `npm run peer -- repository <image with pytest> <before> <after>`: a task made of two versions of a real Python
// repository, each with src/ and tests/. The newer tests are hidden, and a scripted model writes the newer source.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runAgents } from '../agents/run-agents.ts';
import { Scene } from '../support/scene.ts';

const [image, ...versions] = process.argv.slice(2);
assert.equal(versions.length, 2, 'Name an image that has pytest, and the directories of two versions.');
const [before, after] = versions.map((path) => resolve(path));

const read = (root, path) =>
  existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined;
const changed = readdirSync(join(after, 'src'), { recursive: true })
  .map((path) => join('src', path))
  .filter((path) => path.endsWith('.py') && read(before, path) !== read(after, path));
const calls = changed.map((path) => ({ name: 'write_file', args: { path, content: read(after, path) } }));

const scene = new Scene();
async function run(expectations) {
  const tests = {
    run: 'PYTHONPATH=src pytest -q tests --continue-on-collection-errors --junitxml=/tmp/report.xml',
    report: '/tmp/report.xml',
    ...expectations,
  };
  const task = {
    mode: 'coder',
    image,
    workdir: '/repo',
    fixture: before,
    grade_files: { tests: { from: join(after, 'tests') } },
  };
  const { report } = await runAgents(scene, {
    script: ({ turn }) => (turn === 0 ? { calls } : 'Done.'),
    targets: { model: { model: 'openai-chat/m' } },
    cases: [{ id: 'upgrade', prompt: 'Implement the next version.', ...task, checks: [{ tests }] }],
    args: ['--target', 'nothing', '--target', 'model', '--max-cost', 5],
  });
  return Object.fromEntries(report.cases.map(({ target, trials }) => [target, trials[0].checks[0]]));
}

try {
  const { nothing: unchanged, model: solved } = await run({});
  assert.ok(unchanged.tests, unchanged.detail);
  const green = ({ tests }) => tests.filter(({ status }) => status === 'passed').map(({ name }) => name);
  const expect = green(solved).filter((name) => !green(unchanged).includes(name));
  const { nothing, model } = await run({ expect, keep: 'all' });
  console.log(`nothing: ${nothing.detail}\nmodel: ${model.detail}`);
  assert.deepEqual([unchanged.score, nothing.score, model.score], [0, 0, 1]);

  await scene.evalq('export', 'latest', '--format', 'artifacts', '--target', 'model', '--out', 'out');
  const [trial] = readdirSync(scene.path('out'));
  cpSync(before, scene.path('copy'), { recursive: true });
  execFileSync('git', ['apply', scene.path(`out/${trial}/workspace.diff`)], { cwd: scene.path('copy') });
  for (const path of changed) assert.equal(read(scene.path('copy'), path), read(after, path));
  console.log(
    `${model.tests.length} tests are reported, and the exported patch makes the ${changed.length} newer files.`,
  );
} finally {
  await scene.close();
}
