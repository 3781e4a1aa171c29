import fc from 'fast-check';
import { expect, it } from 'vitest';
import { detail, verdict } from '../../testing/grading.ts';

it.each([
  ['{"a": 1}', 'pass'],
  ['\ufeff {"a": null}\n', 'pass'],
  ['Not {"b": 1} but:\n```json\n{"a": 1}\n```', 'pass'],
  ['```sh\nls\n```\nprints {"a": "}"}.', 'pass'],
  ['On [0, 1), with {x} and [a link](b): {"a": 1}', 'pass'],
  ['{"b": 1} or {"a": 1}', 'fail'],
  ['{"b": {"a": 1}}', 'fail'],
  ['[{"a": 1}]', 'fail'],
  ['"a"', 'fail'],
])('looks for the key a in %j: %s', async (answer, expected) => {
  expect(await verdict({ json: { require_keys: ['a'] } }, answer)).toBe(expected);
});

it.each([
  '',
  'No JSON here.',
  '{"a": 1,}',
  '{"items": [{"a": 1}, {"a":',
  '```json\n{"items": [{"a": 1}],}\n```',
  '[1, 2, [3], ',
  "{'tags': []}",
  "['a', [1]]",
  '{name: "x", size: [1, 2]}',
])('does not take a piece of %j for JSON', async (answer) => {
  expect(await verdict({ json: {} }, answer)).toBe('fail');
});

it.each([
  [{ type: 'integer', minimum: 1 }, '1', 'pass'],
  [{ type: 'null' }, 'null', 'pass'],
  [{ required: ['a'] }, '{"a": 1}', 'pass'],
  [{ required: ['a'] }, 'See [1].', 'fail'],
  [{ properties: { a: { const: 1 } } }, '42', 'fail'],
  [{ required: ['toString'] }, '{}', 'fail'],
  [{ type: ['object', 'null'], required: ['a'] }, 'null', 'pass'],
  [{ type: 'string', format: 'date' }, '"2024-13-01"', 'fail'],
  [{ prefixItems: [{ pattern: '^a' }, { pattern: '^b' }] }, '["a", "b"]', 'pass'],
  [{ prefixItems: [{ pattern: '^a' }, { pattern: '^b' }] }, '["a", "a"]', 'fail'],
  [{ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'number' }] }, '["a"]', 'fail'],
  [{ $id: 'https://example.com/a', required: ['a'] }, '{"a": 1}', 'pass'],
  [{ $id: 'https://example.com/a', required: ['b'] }, '{"a": 1}', 'fail'],
])('holds the schema %j against %j: %s', async (schema, answer, expected) => {
  expect(await verdict({ json: { schema } }, answer)).toBe(expected);
});

it('fails, and does not crash, on endless nesting', async () => {
  const schema = { type: 'array', items: { $ref: '#' } };
  expect(await verdict({ json: { schema } }, '['.repeat(1e5) + ']'.repeat(1e5))).toBe('fail');
  expect(await verdict({ json: {} }, '['.repeat(1e5))).toBe('fail');
});

it('finds any object in prose, and none that was cut off', async () => {
  const found = fc.asyncProperty(fc.jsonValue(), fc.nat(), async (value, cut) => {
    const text = JSON.stringify({ a: value });
    expect(await verdict({ json: { require_keys: ['a'] } }, `Here: ${text} Bye.`)).toBe('pass');
    expect(await verdict({ json: {} }, text.slice(0, cut % text.length))).toBe('fail');
  });
  await fc.assert(found, { seed: 1, numRuns: 200 });
});

it('says what is missing or wrong', async () => {
  expect(await detail({ json: { require_keys: ['a', 'b'] } }, '{"a": 1}')).toBe('the JSON lacks "b"');
  const schema = { properties: { a: { enum: ['x'] } } };
  expect(await detail({ json: { schema } }, '{"a": 1}')).toMatch(/\/a must be equal to one of.*\["x"\]/);
});

it.each([
  [{ require_keys: ['ok'] }, 'According to [1]: {"ok": true}', 'pass'],
  [{ require_keys: ['ok'] }, '- [ ] x[0] is [0.5, 1.0], so {"ok": true}', 'pass'],
  [{}, 'Not found, see [1].', 'fail'],
  [{}, 'Not found.\nSources: [1, 2]', 'fail'],
  [{}, 'It lies in [0.5, 1.0].\n[1] Smith', 'fail'],
  [{}, 'Source: [1]', 'fail'],
  [{}, 'The primes are [2, 3, 5].', 'pass'],
  [{ schema: { type: 'array' } }, 'Not found, see [1].', 'fail'],
  [{ schema: { type: 'array', const: [7] } }, 'By [1], the list is [7].', 'pass'],
])('tells data from the brackets of prose: %j on %j: %s', async (json, answer, expected) => {
  expect(await verdict({ json }, answer)).toBe(expected);
});

const ID = { $number: '1234567890123456789' };

it.each([
  [{ const: ID }, '1234567890123456789', 'pass'],
  [{ const: ID }, '1234567890123456700', 'fail'],
  [{ properties: { id: { type: 'integer', enum: [ID] } } }, 'So: {"id": 1234567890123456789}', 'pass'],
  [{ maximum: ID }, '1234567890123456790', 'fail'],
  [{ maximum: ID }, '1234567890123456788', 'pass'],
  [{ uniqueItems: true }, '[-1234567890123456789, -1234567890123456788]', 'pass'],
  [{ multipleOf: 2 }, '1234567890123456789', 'fail'],
  [{ multipleOf: 0.01 }, '19.99', 'pass'],
  [{ multipleOf: 0.01 }, '19.995', 'fail'],
  [{ type: 'number' }, '0.12345678901234567891', 'pass'],
])('keeps numbers exact: %j on %s: %s', async (schema, answer, expected) => {
  expect(await verdict({ json: { schema } }, answer)).toBe(expected);
});

it('names a long number by its own digits', async () => {
  expect(await detail({ json: { schema: { const: ID } } }, '1234567890123456700')).toContain(ID.$number);
});
