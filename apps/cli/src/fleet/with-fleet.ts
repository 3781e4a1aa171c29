import { formatDuration, UsageError } from '@evalq/core';
import {
  connectRedis,
  describeAddress,
  type Events,
  inspectRedis,
  listenToEvents,
  type Redis,
  watchRedis,
} from '@evalq/queue';
import type { WhereFlags } from '../flags/types.ts';
import { say } from '../output/terminal.ts';

export interface Fleet {
  redis: Redis;
  events: Events;
}

/** Long enough for Redis to be restarted. */
const OUTAGE_SECONDS = 30;

export function fleetAddress(flags: WhereFlags): string {
  return flags.redis ?? 'redis://127.0.0.1:6379';
}

/** Refuses a Redis that cannot serve. */
export async function joinFleet(address: string): Promise<Fleet & { notDurable?: string }> {
  const redis = await connectRedis(address);
  const [events, { problems, notDurable }] = await Promise.all([listenToEvents(redis), inspectRedis(redis)]);
  if (problems.length > 0) throw new UsageError(problems.join(' '));
  return { redis, events, notDurable };
}

/** Runs a command against a fleet, and fails it if Redis stays away. */
export async function withFleet<Result>(
  address: string,
  use: (fleet: Awaited<ReturnType<typeof joinFleet>>) => Promise<Result>,
): Promise<Result> {
  const fleet = await joinFleet(address);
  const place = `Redis at ${describeAddress(address)}`;
  let stopWatching = () => {};
  const lost = new Promise<never>((_, reject) => {
    stopWatching = watchRedis(fleet.redis, (seconds) => {
      if (seconds === 3) say(`${place} does not answer; waiting for it`);
      if (seconds < OUTAGE_SECONDS) return;
      const outage = `${place} has not answered for ${formatDuration(seconds * 1000)}`;
      reject(new Error(`${outage}. Once it is back, runs go on, and \`evalq wait <id>\` follows one.`));
    });
  });
  try {
    return await Promise.race([use(fleet), lost]);
  } finally {
    stopWatching();
    fleet.events.close();
    fleet.redis.disconnect();
  }
}

/** For a run that is not on this machine. With no Redis named, a wrong id is likelier than a Redis that is down. */
export async function withFleetOf<Result>(
  id: string,
  flags: WhereFlags,
  use: (fleet: Fleet) => Promise<Result>,
): Promise<Result> {
  let joined = false;
  return withFleet(fleetAddress(flags), (fleet) => {
    joined = true;
    return use(fleet);
  }).catch((error) => {
    if (joined || flags.redis !== undefined) throw error;
    throw new UsageError(
      `There is no run ${id} in ${flags.dataDir}; \`evalq history\` lists the runs there. For a fleet's run, give --redis.`,
    );
  });
}
