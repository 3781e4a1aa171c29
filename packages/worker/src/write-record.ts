import { RECORD_SCHEMA, type TrialRecord, type TrialResult } from '@evalq/core';
import { redactResult } from '@evalq/trial';
import type { ServedRun } from './served-run.ts';

type Identity = Pick<TrialRecord, 'key' | 'target' | 'n' | 'attempt'>;

/** The line that may leave this worker: no provider key, and in a redacted run no text. Throws `LeakError`. */
export function writeRecord(run: ServedRun, identity: Identity, result: TrialResult): string {
  const { spec, generation, scrub } = run;
  const finished_at = new Date().toISOString();
  const write = (body: TrialResult) =>
    JSON.stringify({
      schema: RECORD_SCHEMA,
      run_id: spec.run_id,
      generation,
      ...identity,
      finished_at,
      ...body,
    } satisfies TrialRecord);

  if (spec.redact) {
    const line = write(redactResult(result));
    run.checkForLeaks(line, "a trial's record");
    return line;
  }
  const line = write(result);
  if (scrub(line) === line) return line;
  // Value by value, since a key may happen to read like part of a name or of JSON itself.
  return write(
    JSON.parse(JSON.stringify(result), (_, value) => (typeof value === 'string' ? scrub(value) : value)),
  );
}
