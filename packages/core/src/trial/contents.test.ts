import { createHash, randomBytes } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { compress } from './contents.ts';

test('contents of every size are gzip members that can stand one after another, named by their SHA-256', async () => {
  const sizes = [0, 1, 255, 256, 511, 512, 16_383, 16_384, 70_000];
  const contents = [...sizes.map((size) => randomBytes(size)), 'é€😀', '€'.repeat(300), 'ok '.repeat(4000)];

  const compressed = await Promise.all(contents.map(compress));

  for (const [index, content] of contents.entries()) {
    expect(gunzipSync(compressed[index].bytes).equals(Buffer.from(content))).toBe(true);
    expect(compressed[index].hash).toBe(createHash('sha256').update(content).digest('hex'));
  }
  const pack = gunzipSync(Buffer.concat(compressed.map(({ bytes }) => bytes)));
  expect(pack.equals(Buffer.concat(contents.map((content) => Buffer.from(content))))).toBe(true);
  expect(compressed.at(-1).bytes.length).toBeLessThan(100);
});
