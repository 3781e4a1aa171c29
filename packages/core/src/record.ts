import type { Money } from './money.ts';
import type { ToolCall, TranscriptEntry } from './transcript.ts';

export const RECORD_SCHEMA = 1;

export type TrialStatus = 'pass' | 'fail' | 'error' | 'skipped';

export type ErrorSource = 'candidate' | 'setup' | 'provider' | 'judge' | 'harness';

/** Why a run ended early. `overrun`: a bill came in above its reservation. `leak`: the self-check tripped. */
export type StopReason = 'budget' | 'overrun' | 'cancelled' | 'deadline' | 'leak';

export type SkipReason = StopReason;

export interface CheckResult {
  kind: string;
  label: string;
  passed: boolean;
  score: number;
  weight: number;
  detail?: string;
  /** Judge samples that failed or could not be read. */
  failed_samples?: number;
}

/** Why the candidate's last reply ended, where it did not simply finish. */
export type CutShort = 'output_limit' | 'filtered' | 'max_turns';

/** What one attempt at a trial came to. Redaction leaves the optional text fields out. */
export interface TrialResult {
  status: TrialStatus;
  score: number;
  checks: CheckResult[];
  error?: string;
  error_source?: ErrorSource;
  skip_reason?: SkipReason;
  cut_short?: CutShort;
  /** The candidate's own time. */
  duration_ms: number;
  cost: Money;
  judge_cost: Money;
  /** The part of `cost` and `judge_cost` that was charged at its worst case. */
  unconfirmed: Money;
  /** The model has no price, so `cost` is not known. */
  unpriced?: true;
  /** Turns, tokens and cost are an unmetered agent's own claim. */
  self_reported?: true;
  turns: number;
  input_tokens: number;
  output_tokens: number;
  tool_call_count: number;
  tool_calls?: ToolCall[];
  final?: string;
  transcript?: TranscriptEntry[];
  sandbox: 'docker' | 'process' | 'none';
  /** What `--keep` left: a container's name or a directory, and the machine that holds it. */
  kept?: { name: string; host: string };
}

/** One line of records.jsonl. */
export interface TrialRecord extends TrialResult {
  schema: typeof RECORD_SCHEMA;
  run_id: string;
  /** `suite/id` */
  key: string;
  target: string;
  /** From 1. */
  n: number;
  generation: number;
  attempt: string;
  finished_at: string;
}

/** Whether a trial says something about the candidate, and so enters the rates. */
export function isCounted({ status, error_source }: Pick<TrialResult, 'status' | 'error_source'>): boolean {
  return status === 'pass' || status === 'fail' || (status === 'error' && error_source === 'candidate');
}

/** A result for a trial in which nothing ran. */
export function emptyResult(
  verdict: Pick<TrialResult, 'status' | 'error' | 'error_source' | 'skip_reason'>,
): TrialResult {
  return {
    score: 0,
    checks: [],
    duration_ms: 0,
    cost: 0,
    judge_cost: 0,
    unconfirmed: 0,
    turns: 0,
    input_tokens: 0,
    output_tokens: 0,
    tool_call_count: 0,
    sandbox: 'none',
    ...verdict,
  };
}
