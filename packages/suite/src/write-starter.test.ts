import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { loadConfig } from './load/load-config.ts';
import { loadSuites } from './load/load-suites.ts';
import { project, refusal } from './testing/project.ts';
import { writeStarter } from './write-starter.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');

test('writes a project that loads, with a solution for each case', async () => {
  const root = join(project(), 'new');
  expect(await writeStarter(root)).toEqual(['suites/starter.yaml', 'evalq.yaml', '.gitignore']);
  const { cases } = (await loadSuites([], root)).suites[0];
  expect(cases).toMatchObject([
    { mode: 'chat', solution: { answer: '312' } },
    { mode: 'coder', solution: { steps: [{ tool: 'patch_file' }] } },
  ]);
  expect(Object.keys((await loadConfig(undefined, root)).targets)).toEqual(['terse']);
});

test('git then ignores runs and keys, and not the suite', async () => {
  const root = project();
  await writeStarter(root);
  execFileSync('git', ['init', '--quiet'], { cwd: root });
  const ignored = ['.evalq/runs/a', '.env', '.env.local'];
  const output = execFileSync('git', ['check-ignore', ...ignored, 'evalq.yaml', 'suites/starter.yaml'], {
    cwd: root,
  });
  expect(String(output).trim().split('\n')).toEqual(ignored);
});

test('the settings that are commented out work once they are not', async () => {
  const root = project();
  await writeStarter(root);
  const enabled = read(root, 'evalq.yaml').replace(/^# (?=\w+:| {2})/gm, '');
  expect(await loadConfig(undefined, project({ 'evalq.yaml': enabled }))).toMatchObject({
    default_targets: ['terse'],
    judge: { provider: 'openai' },
    providers: { local: { api: 'openai-chat' } },
    prices: { 'local/my-model': { input: 0 } },
  });
});

test.each([
  ['suites/starter.yaml', 'suite', '../node_modules/evalq/schemas/suite.schema.json'],
  ['evalq.yaml', 'config', 'node_modules/evalq/schemas/config.schema.json'],
])('%s points editors at its schema', async (name, schema, relative) => {
  const linkIn = async (root) => {
    await writeStarter(root);
    return /^# yaml-language-server: \$schema=(.*)/.exec(read(root, name))[1];
  };
  expect(await linkIn(project({ [`node_modules/evalq/schemas/${schema}.schema.json`]: {} }))).toBe(relative);
  const elsewhere = project();
  const link = new URL(await linkIn(elsewhere), pathToFileURL(join(elsewhere, name)));
  expect(JSON.parse(readFileSync(link, 'utf8')).properties).toHaveProperty(
    schema === 'suite' ? 'cases' : 'targets',
  );
});

test('never overwrites, and adds each ignore rule once', async () => {
  const root = project({ 'evalq.yaml': 'mine', 'suites/other.yaml': 'mine', '.gitignore': 'dist\r\n.env' });
  symlinkSync('gone', join(root, 'suites/starter.yaml'));
  expect(await writeStarter(root)).toEqual(['.gitignore']);
  expect(await writeStarter(root)).toEqual([]);
  expect(read(root, 'evalq.yaml')).toBe('mine');
  expect(existsSync(join(root, 'suites/gone'))).toBe(false);
  expect(read(root, '.gitignore')).toBe('dist\r\n.env\r\n.evalq/\r\n.env.local\r\n');
});

test('hides neither an ./evals nor an evalq.yml that is in use', async () => {
  expect(await writeStarter(project({ 'evals/a.yaml': '', 'evalq.yml': '' }))).toEqual([
    'evals/starter.yaml',
    '.gitignore',
  ]);
});

test('says where it cannot write', async () => {
  expect(await refusal(writeStarter(project({ suites: 'a file' })))).toMatch(/^cannot write into .*suites/);
});
