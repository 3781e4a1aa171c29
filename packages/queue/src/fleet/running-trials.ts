import { randomUUID } from 'node:crypto';
import { type RunningTrial, type TrialSoFar, Wakeup } from '@evalq/core';
import type { Redis } from 'ioredis';
import type { Events } from '../redis/events.ts';
import { keys } from '../redis/keys.ts';

// What a trial is doing is known only to its worker, which is asked over pub/sub. Nothing is stored, so a trial
// that nobody asks about costs nothing, a dead worker leaves nothing behind, and a full Redis is no obstacle.

/** `case` is a case's id, or its `suite/id`. */
export interface TrialQuery {
  run: string;
  case?: string;
  target?: string;
  n?: number;
}

export interface TrialRequest extends TrialQuery {
  action: 'list' | 'show' | 'cancel';
}

interface Connection {
  redis: Redis;
  events: Events;
}

/** How long a worker that is connected, but frozen or cut off, is waited for. */
const ANSWER_MS = 3000;

/** The oldest first. */
export function listRunningTrials(fleet: Connection, query: TrialQuery): Promise<RunningTrial[]> {
  return askWorkers(fleet, { ...query, action: 'list' });
}

export function readTrialsSoFar(fleet: Connection, query: TrialQuery): Promise<TrialSoFar[]> {
  return askWorkers(fleet, { ...query, action: 'show' });
}

/** Gives those that were cancelled, as they were just before. */
export function cancelRunningTrials(fleet: Connection, query: TrialQuery): Promise<RunningTrial[]> {
  return askWorkers(fleet, { ...query, action: 'cancel' });
}

async function askWorkers<Trial extends RunningTrial>(
  { redis, events }: Connection,
  request: TrialRequest,
): Promise<Trial[]> {
  const replyTo = `${keys.trialRequests}:${randomUUID()}`;
  const answers: Trial[][] = [];
  const allAnswered = new Wakeup();
  let workers = Number.POSITIVE_INFINITY;
  const unsubscribe = await events.subscribe(replyTo, (json) => {
    if (answers.push(JSON.parse(json)) >= workers) allAnswered.notify();
  });
  try {
    workers = await redis.publish(keys.trialRequests, JSON.stringify({ ...request, replyTo }));
    if (answers.length < workers) await allAnswered.wait(ANSWER_MS);
  } finally {
    unsubscribe();
  }
  return answers.flat().sort((a, b) => b.age_ms - a.age_ms);
}

/** The workers' side. Gives the function that stops it. */
export function answerTrialRequests(
  { redis, events }: Connection,
  answer: (request: TrialRequest) => RunningTrial[],
  onError: (error: unknown) => void,
): Promise<() => void> {
  const reply = async (json: string) => {
    const { replyTo, ...request } = JSON.parse(json);
    await redis.publish(replyTo, JSON.stringify(answer(request)));
  };
  return events.subscribe(keys.trialRequests, (json) => void reply(json).catch(onError));
}
