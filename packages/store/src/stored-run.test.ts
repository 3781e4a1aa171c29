import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readResults } from './read/read-results.ts';
import { dataDirectory, hashOf } from './testing/data-directory.ts';

test('a run that was copied without its blobs says what is missing', async () => {
  const hash = hashOf('{}');
  const run = dataDirectory().add(1, { blobs: ['{}'], baseline: hash });
  rmSync(run.blobPath(hash));

  await expect(readResults(run)).rejects.toThrow(`${hash}, which is missing. If the run was copied here`);
  expect(() => run.blobSize(hash)).toThrow('copy its blobs too');
});
