import { posix } from 'node:path';
import { parseEnv } from 'node:util';
import { isObject, messageOf, UsageError } from '@evalq/core';
import { parse } from 'yaml';
import type { Task } from '../task.ts';
import { interpolate, type Variables } from '../variables.ts';
import { type ComposeService, composeSchema, LOG_MOUNT } from './compose-schema.ts';

export const COMPOSE_FILE = 'environment/docker-compose.yaml';

/** Compose reads these too, and Harbor does not. */
const OTHER_NAMES = ['docker-compose.yml', 'compose.yaml', 'compose.yml'];

/** Stands for whichever image task.toml or the Dockerfile gives `main`. */
export const OWN_IMAGE = 'harbor-main';

/** What Harbor itself sets for a Compose file. */
const HARBOR_VARIABLES: Variables = {
  CONTEXT_DIR: '.',
  MAIN_IMAGE_NAME: OWN_IMAGE,
  PREBUILT_IMAGE_NAME: OWN_IMAGE,
  TEST_DIR: '/tests',
  CPUS: '',
  MEMORY: '',
  HOST_VERIFIER_LOGS_PATH: LOG_MOUNT,
  HOST_AGENT_LOGS_PATH: LOG_MOUNT,
  HOST_ARTIFACTS_PATH: LOG_MOUNT,
  ENV_VERIFIER_LOGS_PATH: '/logs/verifier',
  ENV_AGENT_LOGS_PATH: '/logs/agent',
  ENV_ARTIFACTS_PATH: '/logs/artifacts',
};

export type Container = ComposeService & { env: Variables };

/** The containers of the task's Compose file, by name. Undefined where a key of it was refused. */
export function readCompose(task: Task, taskEnv: Variables): Record<string, Container> | undefined {
  if (!task.has(COMPOSE_FILE)) {
    const other = OTHER_NAMES.find((name) => task.has(inEnvironment(name)));
    if (other)
      task.warnings.add(`environment/${other} is not read; name it ${COMPOSE_FILE} to start its services`);
    return {};
  }
  const dotEnv = task.has('environment/.env') ? readEnvFile(task, '.env') : {};
  const known = { ...dotEnv, ...task.context.env, ...taskEnv, ...HARBOR_VARIABLES };

  const fill = (value: unknown, path: string[]): unknown => {
    if (typeof value === 'string')
      return interpolate(value, known, (problem) =>
        task.refuse(`${COMPOSE_FILE}: ${path.join('.')}`, problem),
      );
    if (Array.isArray(value)) return value.map((item) => fill(item, path));
    if (!isObject(value)) return value;
    // Extensions hold what anchors share.
    const entries = Object.entries(value).filter(([key]) => !key.startsWith('x-') || path.length === 1);
    return Object.fromEntries(entries.map(([key, item]) => [key, fill(item, [...path, key])]));
  };
  const compose = task.parse(COMPOSE_FILE, composeSchema, fill(readYaml(task), []));
  if (!compose) return undefined;
  const containers = Object.entries(compose.services).map(([name, service]) => {
    const fromFiles = service.env_file.map((path) =>
      fill(readEnvFile(task, path), ['services', name, 'env_file']),
    );
    return [name, { ...service, env: Object.assign({}, ...fromFiles, ownVariables(service, known)) }];
  });
  return Object.fromEntries(containers);
}

function readYaml(task: Task): unknown {
  const text = task.read(COMPOSE_FILE);
  try {
    const data = parse(text, { merge: true, logLevel: 'error' }) ?? {};
    // Throws for an alias inside its own anchor.
    return JSON.parse(JSON.stringify(data));
  } catch (error) {
    throw new UsageError(`${COMPOSE_FILE}: ${messageOf(error).split('\n')[0]}`);
  }
}

function readEnvFile(task: Task, path: string): Variables {
  return parseEnv(task.read(inEnvironment(path))) as Variables;
}

/** Compose's paths are relative to its file. */
export function inEnvironment(path: string): string {
  return posix.isAbsolute(path) ? path : posix.join('environment', path);
}

/** A name with no value passes on the variable of that name, if there is one. */
function ownVariables({ environment }: ComposeService, known: Variables): Variables {
  const entries = Array.isArray(environment)
    ? environment.map((entry) => entry.split(/=(.*)/s))
    : Object.entries(environment ?? {});
  return Object.fromEntries(
    entries
      .map(([name = '', value]) => [name, value ?? known[name]])
      .filter(([, value]) => value !== undefined),
  );
}
