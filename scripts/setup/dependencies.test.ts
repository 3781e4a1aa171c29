import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dependenciesAreCurrent } from './dependencies.mjs';

const locked = {
  '': {},
  'packages/core': { version: '0.1.0' },
  'node_modules/yaml': { version: '2.0.0' },
  'node_modules/for-another-os': { version: '1.0.0', optional: true },
};

test.each([
  ['everything for this platform is there', { 'node_modules/yaml': { version: '2.0.0' } }, true],
  ['a version differs', { 'node_modules/yaml': { version: '1.0.0' } }, false],
  ['a package is missing', {}, false],
  ['an install never finished', undefined, false],
])('dependencies, where %s', (_, installed, current) => {
  const directory = mkdtempSync(join(tmpdir(), 'evalq-dependencies-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  mkdirSync(join(directory, 'node_modules'));
  writeFileSync(join(directory, 'package-lock.json'), JSON.stringify({ packages: locked }));
  if (installed)
    writeFileSync(
      join(directory, 'node_modules/.package-lock.json'),
      JSON.stringify({ packages: installed }),
    );

  expect(dependenciesAreCurrent(directory)).toBe(current);
});
