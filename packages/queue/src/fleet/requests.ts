import { randomUUID } from 'node:crypto';
import { LeakError, messageOf, UsageError, Wakeup } from '@evalq/core';
import type { Redis } from 'ioredis';
import { announce, type Events } from '../redis/events.ts';
import { keys } from '../redis/keys.ts';
import { type ChunkedPayload, deletePayload, readPayload, writePayload } from './chunked-payload.ts';
import { fencedWrite } from './fence.ts';
import { readCollector } from './presence.ts';

// Questions for the collector, which alone has the stored runs.

type Answer<Head> = { value: Head } | { error: string; name: string };

const ANSWER_SECONDS = 300;

/** A question can start a run, so it expires once its asker has stopped renewing it. */
const QUESTION_MS = 3000;

/** How many times the collector finds a question expired before it forgets it; an outage of Redis expires one too. */
const MOST_ABSENCES = 300;

const ERRORS: Record<string, ErrorConstructor | typeof UsageError> = { UsageError, LeakError };

export async function askCollector<Head, Row>(
  redis: Redis,
  events: Events,
  question: object,
): Promise<ChunkedPayload<Head, Row>> {
  const id = randomUUID();
  const renew = () => redis.set(keys.question(id), JSON.stringify(question), 'PX', QUESTION_MS);
  const wakeup = new Wakeup();
  const stopListening = events.on(`parcel:${id}`, wakeup.notify);
  try {
    await Promise.all([renew(), redis.zadd(keys.requests, 0, id)]);
    await announce(redis, 'requests');
    // A collector that is busy with a large report can miss a heartbeat or two.
    for (let missed = 0; missed < 6; missed = (await readCollector(redis)) ? 0 : missed + 1) {
      await wakeup.wait(500);
      await renew();
      const answer = await readPayload<Answer<Head>, Row>(redis, id);
      if (!answer) continue;
      if ('value' in answer.head) return { head: answer.head.value, rows: answer.rows };
      throw new (ERRORS[answer.head.name] ?? Error)(answer.head.error);
    }
    throw new UsageError(
      'No collector is running, and only it has the stored runs. Start `evalq collector`.',
    );
  } finally {
    stopListening();
    await Promise.all([
      redis.zrem(keys.requests, id),
      redis.del(keys.question(id)),
      deletePayload(redis, id),
    ]);
  }
}

/** Answers every open question. One is dropped only once answered, so a collector's successor takes it up. */
export async function answerQuestions<Question>(
  redis: Redis,
  term: string,
  answer: (question: Question) => Promise<ChunkedPayload<unknown, unknown>>,
): Promise<void> {
  for (const id of await redis.zrange(keys.requests, '0', '-1')) {
    const question = await redis.get(keys.question(id));
    if (!question) {
      await fencedWrite(
        redis,
        { term },
        ['ZINCRBY', keys.requests, 1, id],
        ['ZREMRANGEBYSCORE', keys.requests, MOST_ABSENCES, '+inf'],
      );
      continue;
    }
    const payload = await answer(JSON.parse(question)).then(
      ({ head, rows }) => ({ head: { value: head }, rows }),
      (error) => ({ head: { error: messageOf(error), name: error?.name }, rows: [] }),
    );
    await writePayload(redis, { term }, id, payload, ANSWER_SECONDS);
    await fencedWrite(redis, { term }, ['ZREM', keys.requests, id]);
  }
}
