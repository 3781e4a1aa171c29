import { messageOf } from '@evalq/core';
import type { Redis } from 'ioredis';
import { script } from '../redis/script.ts';

/**
 * What must still be true for a write to be made. Redis checks it in the same script as the write, so a process that
 * was paused and has been replaced changes nothing when it wakes.
 */
export type Fence = CollectorFence | RunFence;

export interface CollectorFence {
  /** No collector has taken the lease since this term began. A submitter holds no lease, and has no term. */
  term?: string;
}

export interface RunFence extends CollectorFence {
  run: string;
  generation: number;
  /** `unopened`: the run has no ledger, or a finished earlier one. `unfinished`: this generation is still open. */
  expect: 'unopened' | 'unfinished';
}

export class FencedError extends Error {
  override name = 'FencedError';

  constructor() {
    super('another collector has taken over, or the run has moved on');
  }
}

/** As `script`, for a Lua file that includes fleet/fence.lua. Throws `FencedError` where the fence does not hold. */
export function fencedScript<Args extends object, Result = void>(path: string) {
  const run = script<Args & { fence?: Fence }, Result>(path);
  return (redis: Redis, fence: Fence | undefined, args: Args): Promise<Result> =>
    run(redis, { ...args, fence }).catch((error) => {
      throw /\bFENCED\b/.test(messageOf(error)) ? new FencedError() : error;
    });
}

export type Command = (string | number)[];

const writeScript = fencedScript<{ commands: string[][] }>('fleet/fenced-write.lua');

/** Runs all of the commands, or none. Lua takes up to about 8,000 arguments in each. */
export function fencedWrite(redis: Redis, fence: Fence, ...commands: Command[]): Promise<void> {
  return writeScript(redis, fence, { commands: commands.map((command) => command.map(String)) });
}

export function checkFence(redis: Redis, fence: Fence): Promise<void> {
  return fencedWrite(redis, fence);
}
