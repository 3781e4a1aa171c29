import type { Check, CheckOutcome, CutShort, Money, ToolCall, TranscriptEntry } from '@evalq/core';
import type { Model } from '@evalq/models';
import type { Sandbox } from '@evalq/sandbox';
import type { Graders } from './scripts/graders.ts';

export type { Check } from '@evalq/core';

/** What a candidate did, as checks see it. */
export interface EvidenceView {
  final: string;
  cutShort?: CutShort;
  /** What the last reply was based on, as the service or the agent gave it. */
  context?: unknown;
  /** The whole conversation, given history included. */
  transcript: readonly TranscriptEntry[];
  /** The candidate's calls, in order. */
  toolCalls: readonly ToolCall[];
  /** Calls from the case's `history`; they can only anchor `after`. */
  givenCalls: readonly ToolCall[];
  /** A program ran the tools: it has its own names for them, and their exit codes were not seen. */
  byAgent?: boolean;
  /** Null, here and in `turns`, where it is not known. */
  cost: Money | null;
  /** The part of `cost` that was charged at its worst case. */
  unconfirmed?: Money;
  turns: number | null;
  durationMs: number;
}

export interface Grading {
  evidence: EvidenceView;
  /** The candidate's processes are dead and the grade files are in place. */
  sandbox?: Sandbox;
  /** The case's environment, for commands. */
  env: Readonly<Record<string, string>>;
  /** What `surveyPrograms` found missing before the candidate ran. */
  missingPrograms: readonly string[];
  /** The model that grades this judge check, if it has one. */
  openJudge?(leaf: Check): Model | undefined;
  /** What runs script checks, and the dataset's row for them. */
  graders?: Graders;
  row?: Record<string, unknown>;
  /** Gives the outcome of a check that need not run again, and is told of each new one as it comes. */
  outcomes?: { get(leaf: Check): CheckOutcome | undefined; set(leaf: Check, outcome: CheckOutcome): void };
  /** Told as each check begins. */
  onCheck?(leaf: Check): void;
  /** Label checks by name, else kind and position, and give no detail. */
  redact: boolean;
  signal: AbortSignal;
}
