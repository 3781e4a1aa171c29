import { isSecret, UsageError } from '@evalq/core';
import { type Provider, resolveProviders } from '@evalq/models/providers';
import { type Config, loadConfig } from '@evalq/suite/load/load-config';
import type { Context } from './context.ts';
import type { WhereOptions } from './options.ts';

/** What evalq.yaml and the environment say. */
export interface Project {
  config: Config;
  providers: Map<string, Provider>;
  /** The variables of `agent_secrets`. One that is not set has the empty text. */
  secrets: Map<string, string>;
  /** The provider keys and agents' secrets that this process can see. */
  keys: string[];
}

export async function loadProject(options: WhereOptions, { cwd, env }: Context): Promise<Project> {
  const config = await loadConfig(options.config, cwd);
  const providers = resolveProviders(config.providers, env);
  const secrets = new Map((config.agent_secrets ?? []).map((name) => [name, env[name]?.trim() ?? '']));
  for (const [name, value] of secrets) {
    if (value && !isSecret(value))
      throw new UsageError(
        `${name} is too short to be scrubbed from what is stored. Take it out of agent_secrets, and use the target's env.`,
      );
  }
  const keys = [...[...providers.values()].map(({ key }) => key ?? ''), ...secrets.values()].filter(Boolean);
  return { config, providers, secrets, keys };
}
