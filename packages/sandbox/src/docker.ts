import { UsageError } from '@evalq/core';
import { connectClient } from './docker/api/client.ts';
import type { Environment } from './docker/api/endpoint.ts';
import { DockerEngine, type EngineSettings } from './docker/docker-engine.ts';

export { startRedisContainer } from './docker/containers/redis-container.ts';
export type { DockerEngine } from './docker/docker-engine.ts';
export { removeBuiltImages } from './docker/images/remove-images.ts';

/** Rejects with a UsageError where the engine is down or cannot serve. */
export async function connectDocker(settings: EngineSettings & { env: Environment }): Promise<DockerEngine> {
  const engine = new DockerEngine(await connectClient(settings.env), settings);
  const { host, runtimes, unenforced } = await engine.describe();
  if (settings.runtime && !runtimes.includes(settings.runtime))
    throw new UsageError(
      `Docker at ${host} has no runtime "${settings.runtime}". Install it there, or choose one of ${runtimes.join(', ')}.`,
    );
  if (unenforced.length > 0)
    settings.log(
      `Docker at ${host} cannot limit a sandbox's ${unenforced.join(' or ')}; enable those cgroup controllers`,
    );
  return engine;
}
