import { expect, test } from 'vitest';
import { truncateEvidence } from './truncate-evidence.ts';

test('images count toward the limit, and the largest are left out whole', () => {
  const [small, large] = [40, 4000].map((length) => ({ media_type: 'image/png', data: 'A'.repeat(length) }));
  const evidence = { final: '', messages: [{ role: 'user', text: 'Look.', images: [small, large] }] };
  expect(truncateEvidence(evidence, 4045)).toBe(evidence);
  expect(truncateEvidence(evidence, 4044)).toMatchObject({
    truncated: true,
    messages: [{ text: 'Look.\n[1 image left out]', images: [small] }],
  });
});
