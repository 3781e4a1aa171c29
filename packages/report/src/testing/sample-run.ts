import { applyGate } from '../gate/apply-gate.ts';
import { seededRandom } from '../stats/seeded-random.ts';
import { aReport } from './runs.ts';

const TASKS = ['fix-sum', 'json-only', 'reply-language', 'no-invented-flag', 'create-file', 'rename-symbol'];
const MODELS = {
  'scripted/steady': { skill: 0.97, cost: 4_200_000 },
  'scripted/flaky': { skill: 0.8, cost: 1_500_000 },
  'scripted/cheap': { skill: 0.55, cost: 400_000 },
};

/** Three scripted models on 24 cases of 4 trials, with transcripts. */
function sampleReport(seed: number, options = {}) {
  const random = seededRandom(seed);
  const trials = (skill: number, index: number) =>
    Array.from({ length: 4 }, () => (random() < skill ** (1 + (index % 3)) ? 'p' : 'f')).join('');
  const outcomes = Object.entries(MODELS).map(([name, { skill }]) => [
    name,
    Array.from({ length: 24 }, (_, index) => trials(skill, index)),
  ]);
  const targets = Object.keys(MODELS).map((name) => ({
    name,
    kind: 'model',
    model: { provider: 'scripted', model: name.split('/')[1] },
  }));
  return aReport(Object.fromEntries(outcomes), {
    each: (index) => ({
      id: `${TASKS[index % 6]}-${Math.floor(index / 6) + 1}`,
      tags: [index % 2 ? 'chat' : 'coder'],
    }),
    record: (letter, { target }) => ({
      cost: Math.round(MODELS[target].cost * (0.8 + 0.4 * random())),
      duration_ms: Math.round(MODELS[target].skill * 4000 * (0.5 + random())),
      transcript: [
        { role: 'user', text: 'What does sum.py print for 2 and 2?' },
        {
          role: 'tool',
          call: { name: 'run_command', args: { command: 'python3 sum.py 2 2' }, exit_code: 0 },
          result: '4',
        },
        { role: 'assistant', text: letter === 'p' ? '4' : '5' },
      ],
    }),
    outcome: { max_cost: 2e9 },
    ...options,
    manifest: { targets, ...options.manifest },
  });
}

export function gatedSample() {
  return applyGate(sampleReport(2), { mode: 'significant' }, sampleReport(1));
}
