import { type Provider, resolveProviders } from '@evalq/models/providers';
import { type Config, loadConfig } from '@evalq/suite/load/load-config';
import type { Context } from './context.ts';
import type { WhereOptions } from './options.ts';

/** What evalq.yaml and the environment say. */
export interface Project {
  config: Config;
  providers: Map<string, Provider>;
  /** The provider keys that this process can see. */
  keys: string[];
}

export async function loadProject(options: WhereOptions, { cwd, env }: Context): Promise<Project> {
  const config = await loadConfig(options.config, cwd);
  const providers = resolveProviders(config.providers, env);
  return { config, providers, keys: [...providers.values()].flatMap(({ key }) => key ?? []) };
}
