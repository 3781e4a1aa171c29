import { expect, it } from 'vitest';
import { detail, verdict } from '../testing/grading.ts';

function calling(raw_args, name = 'book') {
  try {
    return { toolCalls: [{ name, raw_args, args: JSON.parse(raw_args) }] };
  } catch {
    return { toolCalls: [{ name, raw_args, args: raw_args }] };
  }
}

const ID = '1234567890123456789';
const UNIT = { unit: { $optional: { $any: ['m', 'km'] } } };

it.each([
  [{ with: { to: 'Oslo', n: 2 } }, '{"n": 2.0, "class": "a", "to": "\\u004fslo"}', 'pass'],
  [{ with: { to: 'Oslo' }, only: true }, '{"class": "a", "to": "Oslo"}', 'fail'],
  [{ with: { to: 'Oslo' } }, '{"to":"Oslo"', 'fail'],
  [{ with: {} }, '{"to":"Oslo"', 'fail'],
  [{ with: { to: 'Oslo' } }, '{"from": "Oslo", "to": "Oslo S"}', 'fail'],
  [{ with: { n: 2 } }, '{"n": "2"}', 'fail'],
  [{ with: { n: { $number: '2' } } }, '{"n": 2}', 'pass'],
  [{ with: { n: null } }, '{}', 'fail'],
  [{ with: { id: { $number: ID } } }, `{"id": ${ID}}`, 'pass'],
  [{ with: { id: { $number: ID } } }, '{"id": 1234567890123456788}', 'fail'],
  [{ args: ID }, `{"id": ${ID}}`, 'pass'],
  [{ args: `"id": ${ID}` }, `{"id":${ID}}`, 'pass'],
  [{ tool: `book ${ID}` }, `{"id":${ID}}`, 'pass'],
  [{ with: UNIT }, '{}', 'pass'],
  [{ with: UNIT }, '{"unit": "km"}', 'pass'],
  [{ with: UNIT }, '{"unit": "mi"}', 'fail'],
  [{ with: { to: { $like: 'New York, NY' } } }, '{"to": "new york NY"}', 'pass'],
  [{ with: { legs: [{ to: 'A' }, { to: 'B' }] } }, '{"legs": [{"to": "A", "n": 1}, {"to": "B"}]}', 'pass'],
  [{ with: { legs: [{ to: 'A' }] }, only: true }, '{"legs": [{"to": "A", "n": 1}]}', 'fail'],
  [{ with: { legs: ['A', 'B'] } }, '{"legs": ["B", "A"]}', 'fail'],
  [{ with: { legs: ['A'] } }, '{"legs": ["A", "B"]}', 'fail'],
])('%j on %s: %s', async (matcher, args, expected) => {
  expect(await verdict({ tool_called: matcher }, calling(args))).toBe(expected);
  expect(await verdict({ tool_not_called: matcher }, calling(args))).not.toBe(expected);
});

it('names the argument that differs, also for a tool with a dot in its name', async () => {
  const check = { tool_called: { tool: 'rail.book', with: { leg: UNIT } } };
  expect(await detail(check, calling('{"leg": {"unit": 1}}', 'rail_book'))).toMatch(
    /^leg.unit is 1, expected "m" or "km";/,
  );
});
