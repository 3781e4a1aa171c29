import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { messageOf, repeat } from '@evalq/core';
import {
  answerQuestions,
  askCollector,
  claimCollector,
  type Events,
  serveSchedules,
  withdrawCollector,
} from '@evalq/queue';
import type { CollectorServices } from './collected-run.ts';
import type { Firing } from './fire-schedule.ts';
import { answer, type Question } from './questions.ts';
import { RunCollection } from './run-collection.ts';

export interface Collector {
  /** `leading` is false while another collector holds the place and this one stands by. */
  figures(): { leading: boolean; stored: number; troubles: number };
  stop(): Promise<void>;
}

const LEASE_MS = 5000;

export async function startCollector(
  services: CollectorServices & { events: Events },
  { schedules }: { schedules: boolean },
): Promise<Collector> {
  const { redis, events, log } = services;
  const id = randomBytes(5).toString('hex');
  const runs = new RunCollection(services);
  const report = (error: unknown) => log.error({}, messageOf(error));

  let leading: boolean | undefined;
  const claim = async () => {
    const presence = { id, host: hostname(), troubles: Object.fromEntries(runs.troubles) };
    const won = await claimCollector(redis, presence, LEASE_MS);
    if (!won && leading !== false) log.warn({}, 'another collector holds this Redis; standing by');
    leading = won;
  };
  // One at a time, or two of them could both find that a run is not going and start it.
  let turn: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(task: () => Promise<Result>): Promise<Result> => {
    const result = turn.then(task);
    turn = result.catch(() => {});
    return result;
  };
  const respond = (question: Question) => inTurn(() => answer(services, question));
  const fire = async (schedule: string, due: Date) => {
    // Only the leader starts runs, or two of them could overlap.
    const question: Question = { ask: 'trigger', schedule, at: due.toISOString() };
    const firing = (await (leading ? respond(question) : askCollector(redis, events, question)))
      .head as Firing;
    if ('started' in firing) log.info({ schedule, run: firing.started }, 'schedule fired');
    else log.warn({ schedule, run: firing.stillRunning }, 'schedule skipped: its last run is still going');
  };

  await claim();
  const claiming = repeat(claim, 1000, report);
  const collecting = repeat(() => (leading ? runs.step() : runs.close()), 500, report);
  const answering = repeat(async () => (leading ? answerQuestions(redis, respond) : undefined), 1000, report);
  const listeners = [events.on('runs', collecting.notify), events.on('idle', collecting.notify)];
  listeners.push(events.on('requests', answering.notify));
  const stopSchedules = schedules ? serveSchedules(redis, fire, report) : undefined;

  return {
    figures: () => ({ leading: leading === true, stored: runs.stored, troubles: runs.troubles.size }),
    async stop() {
      for (const stopListening of listeners) stopListening();
      await Promise.all([stopSchedules?.(), collecting.stop(), answering.stop()]);
      await Promise.all([claiming.stop(), runs.close()]);
      await withdrawCollector(redis, id);
    },
  };
}
