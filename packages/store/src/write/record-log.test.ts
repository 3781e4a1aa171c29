import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readRecords } from '../read/read-records.ts';
import { RecordLog } from './record-log.ts';

const directory = mkdtempSync(join(tmpdir(), 'evalq-log-'));
const path = join(directory, 'records.jsonl');
afterAll(() => rmSync(directory, { recursive: true }));

const line = (n, size = 0) => JSON.stringify({ schema: 1, n, final: 'é'.repeat(size) });

async function numbers() {
  const found = [];
  await readRecords(path, ({ n }) => found.push(n));
  return found;
}

test.each([0, 200_000])(
  'a half-written last line of about %d characters is dropped, and the rest kept',
  async (size) => {
    writeFileSync(path, `${line(1)}\n${line(2, size)}\n${line(3, size).slice(0, -1)}`);
    expect(await numbers()).toEqual([1, 2]);

    const log = await RecordLog.open(path, async () => {});
    expect(await log.lastLine()).toBe(line(2, size));
    await log.append([line(4)]);
    await log.close();

    expect(readFileSync(path, 'utf8')).toBe(`${line(1)}\n${line(2, size)}\n${line(4)}\n`);
  },
);

test('a damaged line, or one of a newer format, is named and never passed over', async () => {
  writeFileSync(path, `${line(1)}\nrubbish\n`);
  await expect(numbers()).rejects.toThrow(/records\.jsonl:2 is not a record/);
  writeFileSync(path, '{"schema":3}\n');
  await expect(numbers()).rejects.toThrow(/format 3.*Upgrade evalq/);
});
