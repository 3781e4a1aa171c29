import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readLines, START } from './read-lines.ts';

test('pages of any size give every whole line once, with its place, whatever the lines’ lengths', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'evalq-lines-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const path = join(directory, 'lines');
  const length = fc.constantFrom(0, 1, 700, 2 ** 15 - 1, 2 ** 15, 2 ** 17 - 1, 2 ** 21 + 5);
  const property = fc.asyncProperty(
    fc.array(length, { maxLength: 6 }),
    length,
    length,
    async (lengths, unfinished, maxBytes) => {
      writeFileSync(path, lengths.map((count) => `${'x'.repeat(count)}\n`).join('') + 'y'.repeat(unfinished));
      const seen = [];
      const take = (bytes, offset, line) => seen.push([bytes.length, offset, line]);
      for (let from = START, before = -1; from.offset > before; ) {
        before = from.offset;
        from = await readLines(path, take, { from, maxBytes });
      }
      const offsetOf = (index) => lengths.slice(0, index).reduce((sum, count) => sum + count + 1, 0);
      expect(seen).toEqual(lengths.map((count, index) => [count, offsetOf(index), index + 1]));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
