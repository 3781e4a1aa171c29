import type { Model } from '@evalq/models';
import type { ReadBlob, Sandbox } from '@evalq/sandbox';
import type { Activity } from '../activity.ts';
import type { TrialInput } from '../trial.ts';

/** What a candidate is given. It leaves what it did in `activity`, and throws where it breaks. */
export interface Stage extends TrialInput {
  system: string | undefined;
  sandbox: Sandbox | undefined;
  model: Model | undefined;
  activity: Activity;
  readBlob: ReadBlob;
  signal: AbortSignal;
}
