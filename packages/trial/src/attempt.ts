import type { Evidence } from '@evalq/checks';
import type { Money } from '@evalq/core';
import type { Model } from '@evalq/models';
import type { Sandbox } from '@evalq/sandbox';
import type { Activity } from './activity.ts';

/** What one attempt has opened and seen, however far it got. */
export interface Attempt {
  activity: Activity;
  sandbox?: Sandbox;
  model?: Model;
  judge?: Model;
}

/** Null where the model has no price, or an unmetered agent named no cost. */
export function candidateCost({ activity, model }: Attempt): Money | null {
  if (model) return model.priced ? model.tally.cost : null;
  return activity.claimed ? (activity.claimed.cost ?? null) : 0;
}

export function evidenceOf(attempt: Attempt): Evidence {
  const { final, transcript, toolCalls, turns, ownMs } = attempt.activity;
  const givenCalls = transcript.flatMap((entry) =>
    entry.role === 'tool' && entry.given ? [entry.call] : [],
  );
  const spend = { cost: candidateCost(attempt), unconfirmed: attempt.model?.tally.unconfirmed };
  return { final, transcript, toolCalls, givenCalls, ...spend, turns, durationMs: ownMs };
}
