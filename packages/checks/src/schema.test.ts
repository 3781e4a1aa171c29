import { expect, it } from 'vitest';
import { checkLabel } from './check-label.ts';
import { needsJudge, needsWorkspace } from './needs.ts';
import { checkSchema } from './schema.ts';

it.each([
  [{ name: 'nothing' }, /needs one of contains/],
  [{ contains: 'a', regex: 'b' }, /has contains and regex/],
  [{ contain: 'a' }, /contain/],
  [{ contains: '' }, /must not be empty/],
  [{ not_contains: ' ' }, /must not be empty/],
  [{ not_regex: '' }, /must not be empty/],
  [{ regex: '(?=a)' }, /not an RE2 pattern/],
  [{ not_regex: '\bword\b' }, /single quotes/],
  [{ file_contains: { path: 'a', text: '' } }, /must not be empty/],
  [{ file_regex: { path: '/etc/passwd', text: 'a' } }, /inside the workspace/],
  [{ file_absent: 'a/../../b' }, /inside the workspace/],
  [{ command: { run: ' ' } }, /must not be empty/],
  [{ command: { run: 'true', contains: '' } }, /must not be empty/],
  [{ command: { run: 'true', timeout: 'soon' } }, /duration/],
  [{ json: { schema: { requried: ['a'] } } }, /unknown keyword/],
  [{ json: { schema: { $async: true } } }, /not supported/],
  [{ tool_not_called: '' }, /must not be empty/],
  [{ tool_not_called: {} }, /needs tool/],
  [{ tool_not_called: '@coder wirte' }, /not a verb/],
  [{ tool_not_called: '@coder_write' }, /not a tool/],
  [{ tool_not_called: 'write_*' }, /one whole name/],
  [{ tool_not_called: { tool: 'refund(7)' } }, /one whole name/],
  [{ judge: { rubric: '' } }, /must not be empty/],
  [{ judge: { rubric: 'a', threshold: 0 } }, />0/],
  [{ judge: { rubric: 'a', threshold: 7 } }, /at most 1/],
  [{ judge: { rubric: 'a', threshold: 7, scale: [1, 5] } }, /on the scale/],
  [{ judge: { rubric: 'a', scale: [5] } }, /worst score and the best/],
  [{ choice: '1' }, /index/],
  [{ choice: { index: '2', options: ['a', 'b'] } }, /past the last/],
  [{ tool_called: { with: { a: { $any: 1 } } } }, /takes a list/],
  [{ tool_called: { with: { a: { $any: [], $optional: 1 } } } }, /only key/],
  [{ judge: { rubric: 'a', samples: 0 } }, />=1/],
  [{ all: [] }, /at least one/],
  [{ contains: ['a', 'b'] }, /contains: {any: …}.*contains: {all: …}/],
  [{ not_contains: [] }, /at least one/],
  [{ max_turns: 1, select: { code: 'last' } }, /no effect/],
  [{ json: {}, exact: true }, /no effect/],
  [{ equals: 'a', select: { json: 'a', code: 'last' } }, /one of json/],
  [{ any: [{ contains: 'a', weight: 2 }] }, /no effect inside any/],
  [{ contains: 'a', weight: 0 }, />0/],
  [{ max_turns: 1, ignore_case: true }, /no effect/],
])('refuses %j', (check, message) => {
  expect(checkSchema.safeParse(check).error?.message).toMatch(message);
});

it('knows what a group needs, at any depth', () => {
  const needs = (leaf) => {
    const check = checkSchema.parse({ all: [{ contains: 'a' }, { any: [leaf] }] });
    return [needsWorkspace(check), needsJudge(check)];
  };
  expect(needs({ tool_called: '@coder' })).toEqual([false, false]);
  expect(needs({ file_absent: 'a' })).toEqual([true, false]);
  expect(needs({ judge: { rubric: 'a' } })).toEqual([false, true]);
});

it.each([
  [{ contains: 'a\n b', name: 'mine' }, 'mine', 'mine'],
  [{ contains: 'a\n b' }, 'contains a b', 'contains #2'],
  [{ json: {} }, 'json', 'json #2'],
  [{ any: [{ equals: 'a' }, { max_turns: 1 }] }, 'any of equals a, max_turns 1', 'any #2'],
  [{ tool_called: { args: 'a', after: 'b' } }, 'tool_called any tool /a/ after b', 'tool_called #2'],
])('labels %j as %j, or redacted as %j', (written, ...labels) => {
  expect([false, true].map((redact) => checkLabel(checkSchema.parse(written), 2, redact))).toEqual(labels);
});
