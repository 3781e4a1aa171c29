import { expect, test } from 'vitest';
import { starterScript } from './starter-script.ts';

const SUM = 'A warehouse holds 17 pallets';
const ask = (script, model, prompt) => script({ api: 'openai-chat', model, prompt, turn: 0 });
const sums = (script, model) => Array.from({ length: 40 }, () => ask(script, model, SUM).text.slice(-3));

test('steady is always right, and flaky only sometimes', () => {
  expect(new Set(sums(starterScript(), 'steady'))).toEqual(new Set(['269']));
  expect(new Set(sums(starterScript(), 'flaky'))).toEqual(new Set(['269', '279']));
});

test('the seed decides the mistakes, whatever else was asked in between', () => {
  const busy = starterScript({ seed: 5 });
  ask(busy, 'flaky', 'Order 7731');
  ask(busy, 'steady', SUM);

  expect(sums(busy, 'flaky')).toEqual(sums(starterScript({ seed: 5 }), 'flaky'));
  expect(sums(starterScript({ seed: 6 }), 'flaky')).not.toEqual(sums(starterScript({ seed: 5 }), 'flaky'));
});

test('says that it is scripted when asked anything else, and has no other model', () => {
  expect(ask(starterScript(), 'steady', 'Who are you?').text).toContain('scripted');
  expect(ask(starterScript(), 'gpt', SUM)).toMatchObject({ status: 404 });
});
