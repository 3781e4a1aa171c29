import { expect, test } from 'vitest';
import { loadConfig } from '../load/load-config.ts';
import { caseWith, firstCase, project, refusal } from '../testing/project.ts';

test('!template fills a file in, as text, as a command or as JSON', async () => {
  const suite = `
cases:
  - id: a
    dataset: [{q: "it's", n: 7}]
    prompt: !template p.txt
    setup: [!template s.sh]
    checks: [{json: {schema: !template s.json}}]`;
  const files = {
    'p.txt': 'Say {{ q }}',
    's.sh': 'set -e\r\necho {{ q }}\r\n',
    's.json': '{"const": "{{ n }}"}',
  };
  expect(await firstCase(suite, files)).toMatchObject({
    prompt: ["Say it's"],
    setup: ["set -e\necho 'it'\\''s'\n"],
    checks: [{ spec: { schema: { const: 7 } } }],
  });
});

test('a JSON file inside params is an object, and among arguments is text', async () => {
  const config =
    'targets: {t: {model: p/m, params: {response_format: {schema: !file s.json}, grammar: !file g.txt}}}';
  const files = { 's.json': '{"type":"object"}', 'g.txt': '{}' };
  expect((await loadConfig(undefined, project({ 'evalq.yaml': config, ...files }))).targets.t.params).toEqual(
    {
      response_format: { schema: { type: 'object' } },
      grammar: '{}',
    },
  );
  const { history } = await firstCase(caseWith('history: [{tool: t, args: {body: !file s.json}}]'), files);
  expect(history[0].args).toEqual({ body: files['s.json'] });
});

test('shell scripts among the grade files lose their CRs, and other files keep them', async () => {
  const suite = `
cases:
  - id: a
    prompt: Go.
    grade_files: {a.sh: !file crlf, b: !file shebang, c: !file crlf, want.csv: !file crlf}
    checks: [{command: {run: bash -e ./c && cmp out want.csv}}]`;
  expect((await firstCase(suite, { crlf: 'exit 1\r\n', shebang: '#!/bin/bash\r\n' })).grade_files).toEqual({
    'a.sh': 'exit 1\n',
    b: '#!/bin/bash\n',
    c: 'exit 1\n',
    'want.csv': 'exit 1\r\n',
  });
});

test("a case's grade files merge with the defaults'", async () => {
  const defaults = 'defaults: {grade_files: {./shared: default, run.py: default}}\n';
  const { grade_files } = await firstCase(defaults + caseWith('grade_files: {shared: own, data: own}'));
  expect(grade_files).toEqual({ data: 'own', 'run.py': 'default', shared: 'own' });
  const fromRow = caseWith('dataset: [{v: {a: b}}]', 'grade_files: "{{ v }}"');
  expect(await refusal(firstCase(defaults + fromRow))).toContain('cannot merge');
});
