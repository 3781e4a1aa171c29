import { type Provider, resolveProviders } from '@evalq/models/providers';
import { type Config, loadConfig } from '@evalq/suite/load/load-config';
import type { WhereFlags } from './flags/types.ts';

/** What evalq.yaml and the environment say. */
export interface Project {
  config: Config;
  providers: Map<string, Provider>;
  /** The provider keys that this process can see. */
  keys: string[];
}

export async function loadProject(flags: WhereFlags): Promise<Project> {
  const config = await loadConfig(flags.config, process.cwd());
  const providers = resolveProviders(config.providers, process.env);
  return { config, providers, keys: [...providers.values()].flatMap(({ key }) => key ?? []) };
}
