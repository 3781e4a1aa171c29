import { createHash } from 'node:crypto';
import type { Redis } from 'ioredis';

type Argument = string | number;

/** Turns Lua into a function. ioredis sends a call again when its reply was lost, so it must be idempotent. */
export function script<Result>(lua: string) {
  const name = `evalq${createHash('sha1').update(lua).digest('hex')}`;
  return (redis: Redis, ...args: Argument[]): Promise<Result> => {
    if (!(name in redis)) redis.defineCommand(name, { numberOfKeys: 0, lua });
    return Reflect.get(redis, name).apply(redis, args);
  };
}

/** Runs a MULTI or a pipeline, which ioredis resolves even when a command in it failed. */
export async function execute(batch: ReturnType<Redis['multi']>): Promise<unknown[]> {
  return ((await batch.exec()) ?? []).map(([error, result]) => {
    if (error) throw error;
    return result;
  });
}
