import { expect, test } from 'vitest';
import { renderJunit, renderMarkdown, renderTerminal } from '../index.ts';
import { aReport } from '../testing/runs.ts';
import { applyGate } from './apply-gate.ts';

const image = (digit) => `sha256:${digit.repeat(64)}`;
const SEEN = { model_id: 'a-2026-01', image_id: image('1') };
const JUDGED = [{ kind: 'judge', spec: { rubric: 'Is it kind?' }, weight: 1 }];

function report({ seen = SEEN, name = 'a', checks, ...manifest } = {}) {
  const record = (_letter, { index }) => (index === 0 ? seen : { ...seen, image_id: undefined });
  return aReport(
    { [name]: ['p', 'p'] },
    { manifest, record, each: (index) => (index === 0 && checks ? { checks } : {}) },
  );
}

const warnings = (before, after) => applyGate(report(after), {}, report(before)).gate.warnings;

test('a comparison names the model, image, check or judge that changed beneath it', () => {
  expect(warnings({}, { seen: { model_id: 'a-2026-06', image_id: image('2') } })).toEqual([
    'a: the model that answered changed since the baseline, from a-2026-01 to a-2026-06',
    'image changed since the baseline, from 111111111111 to 222222222222: core/c0',
  ]);
  expect(warnings({}, { checks: [{ kind: 'contains', spec: '5', weight: 1 }] })).toEqual([
    'checks changed since the baseline: core/c0 (contains "4")',
  ]);
  expect(warnings({ checks: JUDGED }, { checks: JUDGED, judge: { provider: 'p', model: 'j' } })).toEqual([
    'the judge changed since the baseline, from scripted/a to p/j',
  ]);
});

test('it is silent on the same run, a renamed check, another candidate, and a baseline that does not say', () => {
  expect(warnings({}, {})).toEqual([]);
  expect(warnings({}, { checks: [{ kind: 'contains', spec: '4', weight: 1, name: 'four' }] })).toEqual([]);
  expect(warnings({}, { name: 'b', seen: { ...SEEN, model_id: 'b-2026-01' } })).toEqual([]);
  expect(warnings({ seen: {} }, {})).toEqual([]);
});

test('every rendering shows the provenance, and a redacted report has no fingerprint of a check', () => {
  const made = report({ evalq_version: '9.8.7', labels: { ticket: 'T42' }, redact: true });
  expect(made.targets[0]).toMatchObject({ model_ids: ['a-2026-01'], image_ids: [image('1')] });
  expect(made.cases[0]).not.toHaveProperty('check_fingerprints');
  for (const render of [renderTerminal, renderMarkdown, renderJunit])
    expect(render(made).replaceAll('\\', '')).toMatch(/9\.8\.7.*ticket.*T42.*a-2026-01.*111111111111/s);
});
