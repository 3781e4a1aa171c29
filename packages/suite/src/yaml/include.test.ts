import { expect, test } from 'vitest';
import { checkOf, firstCase, load, refusal } from '../testing/project.ts';

const suite = checkOf('!include shared/tone.yaml');

test('an included list joins the list that holds it, with files relative to its own', async () => {
  const shared = await firstCase(`${suite}\n      - contains: c`, {
    'shared/tone.yaml': '\uFEFF- contains: !file a.txt\r\n- !include one.yaml\r\n',
    'shared/a.txt': 'a',
    'shared/one.yaml': 'contains: b',
  });
  expect(shared).toEqual(await firstCase(checkOf('contains: a\n      - contains: b\n      - contains: c')));
});

const doubling = Array.from({ length: 40 }, (_, n) => [
  `shared/${n}.yaml`,
  `{a: !include ${n + 1}.yaml, b: !include ${n + 1}.yaml}`,
]);

test.each([
  [{}, /s\.yaml:5: !include .*shared\/tone\.yaml/],
  [{ 'shared/tone.yaml': '# none yet' }, /is empty/],
  [{ 'shared/tone.yaml': '- contains: a\n- contain: b' }, /shared\/tone\.yaml:2: unknown key "contain"/],
  [{ 'shared/tone.yaml': '- !include tone.yaml' }, /includes itself/],
  [
    { 'shared/tone.yaml': '!include 0.yaml', ...Object.fromEntries(doubling), 'shared/40.yaml': 'x' },
    /past the limit/,
  ],
])('mistake %# is refused, with its place', async (files, message) => {
  expect(await refusal(load(suite, files))).toMatch(message);
});
