// `npm run peer -- harbor <task directory>...`: Harbor and evalq give the tasks the same rewards, for the
// oracle and for doing nothing. It runs the tasks' own code as root, with the engine's network.
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { harborTrials, installHarbor } from '../support/peers/harbor.ts';
import { Scene } from '../support/scene.ts';

const tasks = process.argv.slice(2).map((path) => resolve(path));
assert.ok(tasks.length > 0, 'Name some task directories.');
const harbor = await installHarbor();

const AGENTS = { solution: 'oracle', nothing: 'nop' };
const AT_ONCE = '2';

/** Of the commands that have ended, with their own children; the engine and the containers are not in it. Linux only. */
function cpuSeconds() {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

async function timed(title, work) {
  const [started, cpuBefore] = [performance.now(), cpuSeconds()];
  const result = await work();
  const [wall, cpu] = [(performance.now() - started) / 1000, cpuSeconds() - cpuBefore];
  console.log(`${title}: ${wall.toFixed(1)} s, and ${cpu.toFixed(1)} s of CPU outside the engine`);
  return result;
}

async function harborRewards(scene) {
  const all = {};
  for (const [target, agent] of Object.entries(AGENTS)) {
    const { code, stderr } = await harbor(scene, target, ['-p', 'tasks', '-a', agent, '-n', AT_ONCE]);
    assert.equal(code, 0, stderr);
    for (const { task, rewards } of harborTrials(scene, target)) all[`${task} ${target}`] = rewards;
  }
  return all;
}

async function evalqRewards(scene) {
  const targets = Object.keys(AGENTS).flatMap((target) => ['--target', target]);
  const flags = ['--allow-root', '--allow-network', '--concurrency', AT_ONCE];
  // Harbor gets no key either, and Compose then fills in a blank.
  const blanks = ['--env', 'ANTHROPIC_API_KEY='];
  const { report } = await scene.report('run', 'tasks', ...targets, ...flags, ...blanks);
  const rewards = scene.records(report.run_id).map(({ key, target, score, checks, error }) => {
    const named = checks.length === 1 && checks[0].metrics;
    return [`${basename(key)} ${target}`, error ?? (named || { reward: score })];
  });
  return Object.fromEntries(rewards);
}

const scene = new Scene();
try {
  scene.write('tasks/.keep', '');
  for (const task of tasks) symlinkSync(task, scene.path(`tasks/${basename(task)}`));
  const ours = await timed('evalq', () => evalqRewards(scene));
  const theirs = await timed('Harbor', () => harborRewards(scene));
  const trials = Object.keys({ ...ours, ...theirs }).sort();
  for (const trial of trials)
    console.log(`${trial}: Harbor ${JSON.stringify(theirs[trial])}, evalq ${JSON.stringify(ours[trial])}`);
  assert.deepEqual(ours, theirs);
  console.log(`All ${trials.length} trials have the same rewards.`);
} finally {
  await scene.close();
}
