import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gatedSample } from '@evalq/report/testing/sample-run';
import { caseWith, checkOf, load, project } from '@evalq/suite/testing/project';
import { writeStarter } from '@evalq/suite/write-starter';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

const root = join(import.meta.dirname, '..');
const read = (...path) => readFileSync(join(...path), 'utf8');
const ajv = new Ajv({ strict: true, allowUnionTypes: true, strictTuples: false });
const [suite, config, report] = ['suite', 'config', 'report'].map((name) => {
  const validate = ajv.compile(JSON.parse(read(root, `schemas/${name}.schema.json`)));
  return (value) =>
    validate(value) ? [] : validate.errors.map((error) => `${error.instancePath} ${error.message}`);
});

/** What an editor makes of a file. */
const seen = (text) => parse(text, { merge: true, customTags: [{ tag: '!file', resolve: String }] });

test('schemas/ is current; if not, run `npm run schemas`', () => {
  const fresh = project();
  execFileSync(process.execPath, ['node_modules/tsx/dist/cli.mjs', 'scripts/schemas.ts', fresh], {
    cwd: root,
  });
  expect(readdirSync(join(root, 'schemas'))).toEqual(readdirSync(fresh));
  for (const name of readdirSync(fresh)) expect(read(root, 'schemas', name), name).toBe(read(fresh, name));
});

test('the shipped suites fit', () => {
  const shipped = readdirSync(join(root, 'suites'), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory()
      ? readdirSync(join(root, 'suites', entry.name)).map((name) => join(entry.name, name))
      : entry.name,
  );
  const names = shipped.filter((name) => /(?<!evalq)\.ya?ml$/.test(name));
  expect(names).toContain('spec-workflow/suite.yaml');
  for (const name of names) expect(suite(seen(read(root, 'suites', name))), name).toEqual([]);
});

test('what init writes fits', async () => {
  const directory = project();
  await writeStarter(directory);
  expect(suite(seen(read(directory, 'suites/starter.yaml')))).toEqual([]);
  expect(config(seen(read(directory, 'evalq.yaml')))).toEqual([]);
});

test('what only the loader resolves fits too', async () => {
  const text = `
    x-base: &base {timeout: 90, env: {N: 1, ON: true}}
    cases:
      - <<: *base
        id: 1.10
        dataset: {path: d.csv}
        prompt: !file d.csv
        trials: "{{ n }}"
        checks:
          - json: {schema: !file s.json}
          - any: [{equals: 1.10, when: n}]`;
  expect((await load(text, { 'd.csv': 'n\n2', 's.json': {} })).suites).toHaveLength(1);
  expect(suite(seen(text))).toEqual([]);
});

test.each([
  caseWith('trails: 2'),
  caseWith('trials: many'),
  caseWith('mode: code'),
  checkOf('all: [{contain: x}]'),
])('mistake %# in a suite is marked', (text) => expect(suite(seen(text))).not.toEqual([]));

test('a mistake in evalq.yaml is marked', () => {
  expect(config({ targets: { t: { modle: 'a/m' } } })).toEqual([
    '/targets/t must NOT have additional properties',
  ]);
});

test('every key that users write has a description', () => {
  const bare = (node) => [
    ...Object.entries(node.type?.includes?.('object') ? (node.properties ?? {}) : {}).flatMap(
      ([key, value]) => (value.description ? [] : key),
    ),
    ...Object.values(node).flatMap((child) => (child instanceof Object ? bare(child) : [])),
  ];
  for (const name of ['suite', 'config'])
    expect(bare(JSON.parse(read(root, `schemas/${name}.schema.json`)))).toEqual([]);
});

test('a report fits, with fields of a later version too, and one with a wrong status does not', () => {
  const sample = JSON.parse(JSON.stringify(gatedSample()));
  expect(report({ ...sample, later: true })).toEqual([]);
  sample.cases[0].status = 'passed';
  expect(report(sample)).toEqual(['/cases/0/status must be equal to one of the allowed values']);
});
