import { FORMAT } from './format.ts';
import type { ErrorSource, StopReason } from './trial/record.ts';

/** The user can mend this: a flag, a suite, a configuration or a service that is down. Exit 2. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** Ends a trial as `error`, and says whose fault that is. */
export class TrialFault extends Error {
  override name = 'TrialFault';

  constructor(
    readonly source: ErrorSource,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Ends a trial as `skipped`. The ledger throws it, and a stopped run or `cancel --trial` aborts trials with it. */
export class TrialSkipped extends Error {
  override name = 'TrialSkipped';

  constructor(readonly reason: StopReason) {
    super(`skipped: ${reason}`);
  }
}

/** The attempt is void and leaves no record: its worker lost the job, or is handing it back. */
export class AttemptAbandoned extends Error {
  override name = 'AttemptAbandoned';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function refuseNewerFormat({ schema }: { schema: number }, where: string): void {
  if (schema > FORMAT) {
    throw new UsageError(`${where} has format ${schema} and this evalq knows ${FORMAT}. Upgrade evalq.`);
  }
}
