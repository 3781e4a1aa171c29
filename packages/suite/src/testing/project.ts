import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { UsageError } from '@evalq/core';
import { extract } from 'tar-stream';
import { expect, onTestFinished } from 'vitest';
import { loadSuites } from '../load/load-suites.ts';

/** A directory with these files, removed when the test ends. What is neither text nor bytes is saved as JSON. */
export function project(files = {}) {
  const root = mkdtempSync(join(tmpdir(), 'evalq-suite-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(root, name), isRaw ? content : JSON.stringify(content, null, 1));
  }
  return root;
}

export const aCase = (keys = {}) => ({ id: 'a', prompt: 'Go.', checks: [{ contains: 'x' }], ...keys });

/** A suite of one case, whose further keys start on line 5. */
export const caseWith = (...lines) =>
  [
    'cases:',
    '  - id: a',
    '    prompt: Go.',
    '    checks: [{contains: x}]',
    ...lines.map((line) => `    ${line}`),
  ].join('\n');

/** A suite of one case with this check, on line 5. */
export const checkOf = (check) => `cases:\n  - id: a\n    prompt: Go.\n    checks:\n      - ${check}`;

export const load = (suite, files = {}) => loadSuites(['s.yaml'], project({ 's.yaml': suite, ...files }));

export const casesOf = async (suite, files = {}) => (await load(suite, files)).suites[0].cases;

export const firstCase = async (suite, files = {}) => (await casesOf(suite, files))[0];

/** One case, expanded over these rows. */
export function overRows(rows, keys = {}, files = {}) {
  const lines = rows.map((row) => JSON.stringify(row)).join('\n');
  return casesOf(
    { cases: [aCase({ dataset: { path: 'd.jsonl' }, ...keys })] },
    { 'd.jsonl': lines, ...files },
  );
}

/** The message with which the user is refused. Success, and any other error, fail the test. */
export async function refusal(attempt) {
  const error = await attempt.then(
    () => 'it was accepted',
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(UsageError);
  return error.message;
}

export async function unpack(tar) {
  const entries = {};
  const reader = extract();
  reader.end(tar);
  for await (const entry of reader) {
    const { name, type, mode, linkname } = entry.header;
    entries[name] = { type, mode, linkname, content: await buffer(entry) };
  }
  return entries;
}
