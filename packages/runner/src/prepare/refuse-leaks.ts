import { caseKey, leakCheck, type Manifest, UsageError } from '@evalq/core';
import type { Blobs } from '@evalq/suite';

/** Shorter keys are placeholders for local servers, and a suite can hold such a word by chance. */
const SHORTEST_REAL_KEY = 16;

/** Finds before anything is spent what would put a key into Redis, or a sentinel into a redacted report. */
export async function refuseLeaks(manifest: Manifest, blobs: Blobs, keys: readonly string[]): Promise<void> {
  if (manifest.redact) leakCheck(manifest.sentinels, keys)(reportedNames(manifest), 'the report');

  const real = keys.filter((key) => key.length >= SHORTEST_REAL_KEY);
  if (real.length === 0) return;
  const holdsKey = (content: string | Buffer) => real.some((key) => content.includes(key));
  const testCase = manifest.cases.find((candidate) => holdsKey(JSON.stringify(candidate)));
  const place =
    (testCase && `case ${caseKey(testCase)}, or --env,`) ??
    (holdsKey(JSON.stringify(manifest.targets)) ? 'a target' : undefined) ??
    (holdsKey(JSON.stringify(manifest.labels ?? {})) ? 'a --label' : undefined) ??
    ((await someBlob(blobs, holdsKey))
      ? 'a fixture, build context or memory directory, or a file of a grader,'
      : undefined);
  if (!place) return;
  throw new UsageError(
    `${place} holds a provider key or a webhook's address, which would then be in Redis and in a sandbox. Take it out; ` +
      'an agent reaches its model through the gateway, with no key.',
  );
}

/** One at a time, as they may not fit in memory together. */
async function someBlob(blobs: Blobs, test: (content: Buffer) => boolean): Promise<boolean> {
  for (const blob of blobs.values()) if (test(await blob.read())) return true;
  return false;
}

function reportedNames({ cases, targets, judge, schedule, labels }: Manifest): string {
  return JSON.stringify([
    cases.map((testCase) => [caseKey(testCase), testCase.checks.map(({ name }) => name)]),
    targets.map(({ name, model }) => [name, model]),
    judge,
    schedule,
    labels,
  ]);
}
