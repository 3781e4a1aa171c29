import {
  type CutShort,
  formatDuration,
  type Money,
  type ToolCall,
  type TranscriptEntry,
  TrialFault,
} from '@evalq/core';

/** What an agent that has no gateway says it used. */
export interface ClaimedUsage {
  cost?: Money;
  inputTokens?: number;
  outputTokens?: number;
}

/** What a candidate has done so far. It is filled in as the candidate works, so a trial that breaks keeps it. */
export interface Activity {
  final: string;
  transcript: TranscriptEntry[];
  toolCalls: ToolCall[];
  /** Null where nobody counted them. */
  turns: number | null;
  /** Without waiting for money or limits, failed requests and back-off. */
  ownMs: number;
  cutShort?: CutShort;
  /** Set, even if empty, where no meter saw the candidate. */
  claimed?: ClaimedUsage;
}

export function newActivity(): Activity {
  return { final: '', transcript: [], toolCalls: [], turns: 0, ownMs: 0 };
}

export function timeoutFault(timeoutMs: number, detail = ''): TrialFault {
  return new TrialFault(
    'candidate',
    `the candidate ran past its timeout of ${formatDuration(timeoutMs)}${detail}`,
  );
}

/** Adds to the candidate's own time, and ends the trial once that passes the timeout. */
export function spendTime(activity: Activity, ms: number, timeoutMs: number): void {
  activity.ownMs += ms;
  if (activity.ownMs > timeoutMs) throw timeoutFault(timeoutMs);
}
