import { messageOf, UsageError } from '@evalq/core';
import type Docker from 'dockerode';
import { type Environment, findEndpoint } from './endpoint.ts';

const CONNECT_MS = 5000;
const CALL_MS = 60_000;

export interface EngineInfo {
  Name: string;
  ServerVersion: string;
  OSType: string;
  OperatingSystem: string;
  Driver: string;
  NCPU: number;
  MemTotal: number;
  MemoryLimit: boolean;
  CpuCfsQuota: boolean;
  PidsLimit: boolean;
  Runtimes?: Record<string, unknown>;
  SecurityOptions?: string[];
}

export interface Client {
  docker: Docker;
  host: string;
  info: EngineInfo;
  env: Environment;
}

export async function connectClient(env: Environment): Promise<Client> {
  const { host, options } = findEndpoint(env);
  const { default: Dockerode } = await import('dockerode');
  const docker = new Dockerode(options);
  const info = await ask<EngineInfo>({ docker, host }, '/info');
  if (info.OSType !== 'linux')
    throw new UsageError(`${host} is not a Docker engine for Linux containers. Point DOCKER_HOST at one.`);
  return { docker, host, info, env };
}

/** Rejects, within seconds and with a UsageError, where the engine is down. */
export async function ping(client: Client): Promise<void> {
  await ask(client, '/_ping');
}

async function ask<T>({ docker, host }: Pick<Client, 'docker' | 'host'>, path: string): Promise<T> {
  const abortSignal = AbortSignal.timeout(CONNECT_MS);
  // The signal frees the socket, but does not end the wait for a reply that has begun.
  const asking = dial<T>(docker, { path, method: 'GET', abortSignal, statusCodes: { 200: true } });
  return withTimeout(asking, CONNECT_MS + 100).catch((error) => {
    throw new UsageError(describeOutage(host, error), { cause: error });
  });
}

function describeOutage(host: string, error: unknown): string {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  if (code === 'EACCES')
    return `This user may not use Docker at ${host}. Add it to the \`docker\` group, or point DOCKER_HOST at another engine.`;
  const cause = code === 'ABORT_ERR' ? 'it does not answer' : engineMessage(error);
  return `Cannot reach Docker at ${host} (${cause}). Start Docker, or point DOCKER_HOST at a running engine; --sandbox process runs without it, and without isolation.`;
}

/** A request in a form that dockerode's own methods do not offer. */
export function dial<T>(docker: Docker, request: Parameters<Docker['modem']['dial']>[0]): Promise<T> {
  return new Promise((resolve, reject) =>
    docker.modem.dial(request, (error, result) => (error ? reject(error) : resolve(result as T))),
  );
}

/** An engine can hang, and dockerode would wait for ever. */
export function withTimeout<T>(call: Promise<T>, ms = CALL_MS): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Docker gave no answer in ${ms / 1000} s`)), ms);
    call.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** The HTTP status of the engine's refusal; undefined where it gave no answer. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : undefined;
}

export function engineMessage(error: unknown): string {
  return messageOf(error)
    .replace(/^\(HTTP code \d+\) .*? - /, '')
    .trim();
}
