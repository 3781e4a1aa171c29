import { expect } from 'vitest';
import { MODEL, test } from '../support/index.ts';

const SUITE = `
name: desk
gate: {min_check_rate: {intent: 0.5}}
cases:
  - id: ticket
    dataset: {path: rows.csv}
    prompt: "{{ says }}"
    tags: ["{{ team }}"]
    checks:
      - {when: cites, contains: "{{ cites }}"}
      - {name: intent, classify: {expected: "{{ intent }}", labels: [bug, refund]}}
      - {name: polite, gate: false, judge: {rubric: Is it polite?}}
`;
const ROWS = 'says,intent,cites,team\nbug 1,bug,1,a\nbug 2,refund,3,a\nrefund,refund,,b\nhello,bug,,b\n';

test('checks of a dataset have a rate each, and one that decides nothing may lose its judge', async ({
  scene,
}) => {
  await scene.scripted(({ prompt }) => ({
    text: prompt,
    usage: { input: 9, cached: 5, output: 4, reasoning: 2 },
  }));
  await scene.scripted(() => ({ status: 401 }), { name: 'judges' });
  scene.write('s.yaml', SUITE);
  scene.write('rows.csv', ROWS);
  const flags = [...MODEL, '--judge-model', 'judges/m', '--concurrency', 1, '--trials', 2];
  const { code, report } = await scene.report('run', 's.yaml', ...flags);
  const [{ checks, tags, summary }] = report.targets;
  expect([code, summary.counted_trials, summary.points_possible]).toEqual([0, 8, 6]);
  expect(summary).toMatchObject({ cached_tokens: 40, reasoning_tokens: 16 });
  expect(checks).toMatchObject([
    { label: 'contains {{ cites }}', trials: 4, pass_rate: 0.5 },
    {
      label: 'intent',
      trials: 8,
      pass_rate: 0.5,
      classification: {
        matrix: [
          [2, 0, 2, 0],
          [2, 2, 0, 0],
        ],
      },
    },
    { label: 'polite', gate: false, trials: 0, undecided: 8, pass_rate: null },
  ]);
  expect(tags).toMatchObject([
    { tag: 'a', pass_rate: 0.5 },
    { tag: 'b', pass_rate: 0.5 },
  ]);

  const stricter = await scene.evalq('wait', report.run_id, '--min-check-rate', 'contains {{ cites }}=0.6');
  expect(stricter).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('passed 50%, below --min-check-rate 0.6'),
  });
});
