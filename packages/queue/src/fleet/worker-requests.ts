import { randomUUID } from 'node:crypto';
import { Wakeup } from '@evalq/core';
import type { Redis } from 'ioredis';
import type { Events } from '../redis/events.ts';

export interface Connection {
  redis: Redis;
  events: Events;
}

/** Asks every connected worker over pub/sub, and gives the answers that come within `waitMs`. */
export async function askWorkers<Answer>(
  { redis, events }: Connection,
  channel: string,
  request: object,
  waitMs: number,
): Promise<{ asked: number; answers: Answer[] }> {
  const replyTo = `${channel}:${randomUUID()}`;
  const answers: Answer[] = [];
  const allAnswered = new Wakeup();
  let asked = Number.POSITIVE_INFINITY;
  const unsubscribe = await events.subscribe(replyTo, (json) => {
    if (answers.push(JSON.parse(json)) >= asked) allAnswered.notify();
  });
  try {
    asked = await redis.publish(channel, JSON.stringify({ ...request, replyTo }));
    if (answers.length < asked) await allAnswered.wait(waitMs);
  } finally {
    unsubscribe();
  }
  return { asked, answers };
}

/** The workers' side. Gives the function that stops it. */
export function answerRequests<Request>(
  { redis, events }: Connection,
  channel: string,
  answer: (request: Request) => unknown,
  onError: (error: unknown) => void,
): Promise<() => void> {
  const reply = async (json: string) => {
    const { replyTo, ...request } = JSON.parse(json);
    await redis.publish(replyTo, JSON.stringify(await answer(request)));
  };
  return events.subscribe(channel, (json) => void reply(json).catch(onError));
}
