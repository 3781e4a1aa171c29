import { project } from '@evalq/suite/testing/project';
import { expect, test } from 'vitest';
import { readLabels } from './read-labels.ts';

const read = (labels, content, column?) =>
  readLabels({ labels, column }, { run_id: 'r1' }, project({ [labels]: content }));

test.each([
  ['l.csv', '\ufeffMy review;;\r\nCase;Trial;Human\r\ns/a;1; TRUE \r\ns/c;1;\r\n\r\ns/b;2;No\r\n'],
  ['l.csv', 'run_id,key,id,n,label\nr1,s/a,9,1,1.0\nr1,s/b,9,2.0,0\n'],
  ['l.jsonl', '{"key":"s/a","n":1,"label":true}\n{"key":"s/c"}\n{"key":"s/b","n":2,"label":false}\n'],
])('reads %s: %j', async (name, content) => {
  expect((await read(name, content)).labels).toMatchObject([
    { case: 's/a', n: 1, label: true },
    { case: 's/b', n: 2, label: false },
  ]);
});

test.each([
  ['key,label\ns/a,0.5', 'l.csv:2: "0.5" in column "label" is no label'],
  ['key,mine\ns/a,1', 'has no column "label", only key, mine'],
  ['key,label,human\ns/a,1,0', 'has both "label" and "human"'],
  ['key,n,label\ns/a,0,1', 'count from 1'],
  ['run_id,key,label\nr0,s/a,1', 'is of run r0'],
])('refuses %j', async (content, message) => {
  await expect(read('l.csv', content)).rejects.toThrow(message);
});
