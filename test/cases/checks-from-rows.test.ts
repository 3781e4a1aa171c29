import { loadSuites } from '@evalq/suite';
import { expect } from 'vitest';
import { statusOf } from '../support/benchmarks.ts';
import { test } from '../support/index.ts';

const ID = '1234567890123456789';
const NEAR = '1234567890123456700';
const ROW = `{"banned": ["darn", "heck"], "ok": ["New York", "N.Y."], "id": ${ID}, "index": 1, "price": 1.10}`;

async function caseWith(scene, check) {
  scene.write('rows.jsonl', ROW);
  scene.write(
    's.yaml',
    `cases:\n  - id: c\n    prompt: Go.\n    dataset: {path: rows.jsonl}\n    checks:\n      - ${check}\n`,
  );
  const { suites } = await loadSuites(['s.yaml'], scene.directory);
  return JSON.parse(JSON.stringify(suites[0].cases[0]));
}

test.for([
  ['not_contains: "{{ banned }}"', 'oh dear', 'darn it'],
  ['contains: {any: "{{ ok }}"}', 'In N.Y.', 'Boston'],
  ['contains: {all: "{{ ok }}"}', 'New York, N.Y.', 'New York'],
  ['regex: {any: "{{ ok }}"}', 'N.Y.', 'NaYa'],
  [`json: {schema: {const: ${ID}}}`, ID, NEAR],
  ['json: {schema: {const: "{{ id }}"}}', ID, NEAR],
  [`number: ${ID}`, ID, NEAR],
  ['number: {value: "{{ price }}", tolerance: 0.01}', '1.11', '1.12'],
  ['choice: {index: "{{ index }}"}', 'B', 'A'],
  ['choice: {index: 0}', 'A', 'B'],
  [`tool_called: {tool: find, args: ${ID}}`, ID, NEAR],
  [`tool_called: {tool: find, with: {id: ${ID}}}`, ID, NEAR],
  ['tool_called: {tool: find, with: {id: "{{ id }}"}}', ID, NEAR],
  ['tool_called: {tool: find, with: {id: {$number: "{{ id }}"}}}', ID, NEAR],
])('%s passes %s and fails %s', async ([check, right, wrong], { scene }) => {
  const loaded = await caseWith(scene, check);
  const giving = (final) =>
    statusOf(loaded, {
      final,
      toolCalls: [{ name: 'find', args: { id: Number(final) }, raw_args: `{"id": ${final}}` }],
    });
  expect([await giving(right), await giving(wrong)]).toEqual(['pass', 'fail']);
});

test.for([
  ['contains: "{{ ok }}"', /s.yaml:6: .*contains: \{any: …\}/],
  ['judge: {rubric: "From 1 (wrong) to 5 (right)."}', /s.yaml:6: .*scale: \[1, 5\]/],
])('%s is refused with its remedy', async ([check, message], { scene }) => {
  await expect(caseWith(scene, check)).rejects.toThrow(message);
});
