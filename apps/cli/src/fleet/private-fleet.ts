import { startCollector } from '@evalq/collector';
import { type Log, UsageError } from '@evalq/core';
import { activeRunIds, expireLeases, forgetServices, type Submission } from '@evalq/queue';
import { type PrivateRedis, startPrivateRedis } from '@evalq/queue/private-redis';
import { interruption } from '../interruption.ts';
import { say, warn } from '../output/terminal.ts';
import type { LocalRun } from './local-run.ts';
import { type Fleet, withFleet } from './with-fleet.ts';

export interface PrivateFleet extends Fleet {
  log: Log;
  /** Aborts at Ctrl+C or `evalq cancel`. */
  interrupted: AbortSignal;
}

/** In one process, the services' logs are warnings on the user's terminal. */
const TERMINAL_LOG: Log = {
  info: ({ notice }, message) => notice && say(message),
  warn: ({ error }, message) => warn(error ? `${message}: ${error}` : message),
  error: (_fields, message) => warn(message),
};

/** Serves one run with a Redis and a collector of this process's own. `own` is the run, if it is new. */
export async function withPrivateFleet<Result>(
  run: LocalRun,
  own: Submission | undefined,
  use: (fleet: PrivateFleet) => Promise<Result>,
): Promise<Result> {
  const claim = run.claim();
  const interrupted = AbortSignal.any([interruption(), claim.cancelled]);
  let holdsRun = run.isUnfinished;
  let server: PrivateRedis | undefined;
  const serve = async (fleet: Fleet) => {
    const { redis } = fleet;
    // Whoever held them is dead, or this process could not have claimed the run.
    await Promise.all([forgetServices(redis), expireLeases(redis, run.id)]);
    const collector = await startCollector(
      { ...fleet, log: TERMINAL_LOG, dataDir: run.dataDir, own },
      { schedules: false },
    );
    holdsRun = true;
    try {
      return await use({ ...fleet, log: TERMINAL_LOG, interrupted });
    } finally {
      await collector.stop();
      holdsRun = (await activeRunIds(redis)).length > 0;
    }
  };
  try {
    server = await startRedis(run.redisDirectory);
    claim.publish(server.address);
    const lost = server.lost.then((log) => {
      throw new Error(
        `the private Redis ended. \`evalq resume ${run.id}\` goes on from here. Its log:\n${log}`,
      );
    });
    return await Promise.race([withFleet(server.address, serve), lost]);
  } finally {
    await server?.stop();
    if (!holdsRun) run.dropRedis();
    claim.release();
  }
}

async function startRedis(dataDir: string): Promise<PrivateRedis> {
  const installed = await startPrivateRedis(dataDir);
  if (installed) return installed;
  const { startRedisContainer } = await import('@evalq/sandbox/docker');
  const { url, stop } = await startRedisContainer({ dataDir, env: process.env, log: say }).catch((error) => {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(
      `No redis-server or valkey-server is on the PATH, and none could be started in a container. Install one, or mend this: ${error.message}`,
    );
  });
  return { address: url, stop, lost: new Promise(() => {}) };
}
