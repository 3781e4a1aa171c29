import { realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { caseKey } from '@evalq/core';
import { type Cursor, readLines } from '../read/read-lines.ts';
import type { StoredRun } from '../stored-run.ts';
import type { LinePage } from './archive.ts';

// A manifest and a report are written by `jsonPieces`: an indented head, then a line for each case. So either can
// be read a part at a time.

type CaseFile = 'manifest.json' | 'report.json';

const CASES_BEGIN = Buffer.from('  "cases": [');
const CASE_INDENT = 4;
const OPEN_BRACE = 0x7b;

export const PAGE_BYTES = 1 << 20;

/** The path of one of a run's files, unless it or a directory above it is a link. `runs` itself may be one. */
export function fileOf(run: StoredRun, name: string): string {
  return unlinked(dirname(run.directory), run.path(name));
}

export function unlinked(root: string, path: string): string {
  if (realpathSync.native(path) === join(realpathSync.native(root), relative(root, path))) return path;
  throw new Error(`${path} is behind a symbolic link, which the viewer does not follow. Copy it into place.`);
}

/** All of the file but its cases, and the place where they begin. */
export async function readHead<Head>(run: StoredRun, name: CaseFile): Promise<{ head: Head; cases: Cursor }> {
  const path = fileOf(run, name);
  let text = '';
  let isWhole = false;
  const cases = await readLines(path, (bytes) => {
    isWhole = bytes.equals(CASES_BEGIN);
    if (isWhole) return 'stop';
    text += bytes.toString();
  });
  if (!isWhole) throw damaged(path, 'it is not laid out as evalq writes it');
  return { head: parse(path, `${text.slice(0, -1)}}`), cases };
}

export async function readCases<Case>(
  run: StoredRun,
  name: CaseFile,
  from: Cursor,
  slim: (entry: Case) => Case,
): Promise<LinePage<Case>> {
  const path = fileOf(run, name);
  const items: Case[] = [];
  const take = (bytes: Buffer) => isCase(bytes) && items.push(slim(parseCase(path, bytes)));
  return { items, next: await readLines(path, take, { from, maxBytes: PAGE_BYTES }) };
}

/** The lines of one case, which follow each other. No other line is parsed. */
export async function findCaseLines<Case extends { suite: string; id: string }>(
  run: StoredRun,
  name: CaseFile,
  key: string,
): Promise<Case[]> {
  const path = fileOf(run, name);
  const sought = Buffer.from(`"id":${JSON.stringify(key.slice(key.indexOf('/') + 1))}`);
  const found: Case[] = [];
  await readLines(path, (bytes) => {
    const entry = isCase(bytes) && bytes.includes(sought) && parseCase<Case>(path, bytes);
    if (entry && caseKey(entry) === key) found.push(entry);
    else if (found.length > 0) return 'stop';
  });
  return found;
}

/** In the head, a brace stands alone on its line. */
function isCase(line: Buffer): boolean {
  return line[CASE_INDENT] === OPEN_BRACE && line.length > CASE_INDENT + '{},'.length;
}

function parseCase<Case>(path: string, line: Buffer): Case {
  return parse(path, line.toString('utf8', CASE_INDENT, line.lastIndexOf('}') + 1));
}

function parse<Value>(path: string, json: string): Value {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own message would quote the file, and a manifest is never redacted.
    throw damaged(path, 'it is not JSON');
  }
}

function damaged(path: string, cause: string): Error {
  return new Error(`${path} cannot be read: ${cause}. Restore it from a backup.`);
}
