import type { Case, ModelRef, RunSpec, Target } from '@evalq/core';
import type { Model } from '@evalq/models';
import type { ReadBlob, SandboxEngine } from '@evalq/sandbox';

export interface TrialInput {
  run: RunSpec;
  case: Case;
  target: Target;
  trialId: string;
}

export interface TrialServices {
  /** Needed only by trials that need a sandbox. */
  engine?: SandboxEngine;
  readBlob: ReadBlob;
  openModel(ref: ModelRef, role: 'candidate' | 'judge'): Model;
}
