// What the built command says about models: before a run, after one, and under doctor --ping.
import { expect } from 'vitest';
import { MODEL, test } from '../support/index.ts';

test('doctor --ping tries each chosen model once, with or without a suite', async ({ scene }) => {
  const calls = [{ name: 'ping', args: { word: 'hello' } }];
  const script = ({ model }) => ({ calls, usage: { output: model === 'endless' ? 3000 : 20 } });
  const provider = await scene.scripted(script, { models: ['m', 'endless'] });

  const well = await scene.evalq('doctor', '--ping', ...MODEL);
  expect([well.code, well.stdout]).toEqual([0, expect.stringMatching(/^ok +tools +the model called/m)]);

  scene.write('suites/s.yaml', {
    cases: [{ id: 'a', prompt: 'Hi', checks: [{ judge: { rubric: 'It greets.' } }] }],
  });
  const ill = await scene.evalq('doctor', '--ping', ...MODEL, '--judge-model', 'scripted/endless');
  expect([ill.code, ill.stdout]).toEqual([2, expect.stringMatching(/^fail +limit .*not obeyed/m)]);
  expect(provider.requests.map(({ model }) => model).sort()).toEqual(['endless', 'm', 'm']);
});

test('a model that reasons is warned of, and a reply cut off while reasoning says so', async ({ scene }) => {
  await scene.scripted(() => ({ text: '<think>Canberra, or', finish: 'length' }), { models: ['qwen3-8b'] });
  scene.write('suites/s.yaml', {
    cases: [{ id: 'a', prompt: 'Capital?', checks: [{ contains: 'Canberra' }] }],
  });
  const { code, stdout, stderr } = await scene.evalq('run', '--model', 'scripted/qwen3-8b', '--trials', '1');
  expect(stderr).toContain('scripted/qwen3-8b reasons within its limit of 4,096 output tokens');
  expect([code, stdout]).toEqual([1, expect.stringContaining('while reasoning, before any answer')]);
});
