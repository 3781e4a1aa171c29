import type { ProviderApi, ServiceInfo } from '@evalq/core';
import { type Needs, QUEUE_FORMAT } from '../runs/plan.ts';

/** What a worker offers. It names its providers and their key variables; URLs and keys stay with it. */
export interface Capabilities {
  format: number;
  providers: Record<string, { api: ProviderApi; ready: boolean; keyEnv?: string; service?: ServiceInfo }>;
  sandboxes: Needs['sandbox'][];
  network: boolean;
  root?: boolean;
  /** The variables that its configuration lets agents have, and whether each is set. */
  secrets?: Record<string, boolean>;
}

export interface MissingCapability {
  message: string;
  /** Set where all that is missing is this variable. */
  keyEnv?: string;
}

/** Why a worker cannot take trials with these needs; undefined if it can. */
export function missingCapability(
  worker: Capabilities,
  needs: Needs,
  format = QUEUE_FORMAT,
): MissingCapability | undefined {
  if (worker.format < format) {
    return {
      message: `the run has job format ${format} and the worker knows ${worker.format}; upgrade evalq there`,
    };
  }
  for (const { provider: name } of needs.models) {
    const provider = Object.hasOwn(worker.providers, name) ? worker.providers[name] : undefined;
    if (!provider) {
      const known = Object.keys(worker.providers).join(', ');
      return {
        message: `there is no provider "${name}"; add it to providers: in evalq.yaml, or use one of ${known}`,
      };
    }
    if (!provider.ready) {
      const { keyEnv } = provider;
      return {
        message: `${keyEnv} is not set; put the key for ${name} in the environment or in .env`,
        keyEnv,
      };
    }
  }
  for (const name of needs.secrets ?? []) {
    const isSet = worker.secrets?.[name];
    if (isSet === false)
      return { message: `${name} is not set; put it in the environment or in .env`, keyEnv: name };
    if (isSet !== true)
      return {
        message: `an agent needs the secret ${name}; list it under agent_secrets: in evalq.yaml where its trials run`,
      };
  }
  if (!worker.sandboxes.includes(needs.sandbox)) {
    return {
      message:
        needs.sandbox === 'docker'
          ? 'the worker cannot reach a Docker engine; start one or set DOCKER_HOST there'
          : 'the process sandbox runs only on a worker started with --sandbox process',
    };
  }
  if (needs.root && !worker.root) {
    return { message: 'a case runs as root, which needs --allow-root where its trials run' };
  }
  if (needs.network && !worker.network) {
    return { message: 'a case opens the network, which needs --allow-network where its trials run' };
  }
  return undefined;
}

/** What the first worker lacks, where there are workers and none of them can take such trials. */
export function missingInFleet(
  workers: readonly Capabilities[],
  needs: Needs,
): MissingCapability | undefined {
  const missing = workers.map((worker) => missingCapability(worker, needs));
  return missing.includes(undefined) ? undefined : missing[0];
}
