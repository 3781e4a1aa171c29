import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, UsageError } from '@evalq/core';
import type { DockerOptions } from 'dockerode';
import { SshAgent } from './ssh-agent.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Endpoint {
  /** As DOCKER_HOST would give it. */
  host: string;
  options: DockerOptions;
}

interface ClientConfig {
  currentContext?: string;
  auths?: Record<string, { auth?: string; identitytoken?: string }>;
  credsStore?: string;
  credHelpers?: Record<string, string>;
}

/** Finds the engine as the `docker` command does: DOCKER_HOST, DOCKER_CONTEXT, the current context, the default. */
export function findEndpoint(env: Environment): Endpoint {
  if (env.DOCKER_HOST) {
    const secure = Boolean(env.DOCKER_TLS_VERIFY || env.DOCKER_TLS);
    const certificates = env.DOCKER_CERT_PATH || configDirectory(env);
    return toEndpoint(env.DOCKER_HOST, secure ? certificates : undefined, env);
  }
  const context = env.DOCKER_CONTEXT || readClientConfig(env).currentContext;
  if (context && context !== 'default') return contextEndpoint(context, env);
  const windows = process.platform === 'win32';
  return toEndpoint(
    windows ? 'npipe:////./pipe/docker_engine' : 'unix:///var/run/docker.sock',
    undefined,
    env,
  );
}

export function readClientConfig(env: Environment): ClientConfig {
  return readJson<ClientConfig>(join(configDirectory(env), 'config.json')) ?? {};
}

function configDirectory(env: Environment): string {
  return env.DOCKER_CONFIG || join(env.HOME ?? homedir(), '.docker');
}

function contextEndpoint(name: string, env: Environment): Endpoint {
  const contexts = join(configDirectory(env), 'contexts');
  const id = createHash('sha256').update(name).digest('hex');
  const meta = readJson<{ Endpoints?: { docker?: { Host?: string } } }>(
    join(contexts, 'meta', id, 'meta.json'),
  );
  const host = meta?.Endpoints?.docker?.Host;
  if (!host)
    throw new UsageError(
      `Docker context "${name}" is not in ${contexts}. Choose one from \`docker context ls\`, or set DOCKER_HOST.`,
    );
  const certificates = join(contexts, 'tls', id, 'docker');
  return toEndpoint(host, existsSync(certificates) ? certificates : undefined, env);
}

function toEndpoint(host: string, certificates: string | undefined, env: Environment): Endpoint {
  const socketPath = /^(?:unix|npipe):\/\/(.+)/.exec(host)?.[1];
  // dockerode fills what is absent from process.env, so absent values are given as undefined.
  const plain = { host: undefined, port: undefined, ca: undefined, cert: undefined, key: undefined };
  if (socketPath) return { host, options: { ...plain, socketPath, protocol: 'http' } };

  const url = URL.parse(host.includes('://') ? host : `tcp://${host}`);
  if (!url?.hostname || !['tcp:', 'ssh:'].includes(url.protocol))
    throw new UsageError(
      `"${host}" is not the address of a Docker engine. Set DOCKER_HOST to unix:///path, tcp://host:port or ssh://user@host.`,
    );
  const remote = { ...plain, host: url.hostname };
  if (url.protocol === 'ssh:') {
    const overSsh = { ...plain, host: 'docker', protocol: 'http' as const, agent: new SshAgent(url, env) };
    return { host, options: overSsh };
  }
  if (certificates === undefined)
    return { host, options: { ...remote, protocol: 'http', port: url.port || 2375 } };
  const [ca, cert, key] = ['ca', 'cert', 'key'].map((name) => readIfThere(join(certificates, `${name}.pem`)));
  return { host, options: { ...remote, protocol: 'https', port: url.port || 2376, ca, cert, key } };
}

function readJson<T>(path: string): T | undefined {
  const text = readIfThere(path);
  try {
    return text?.trim() ? JSON.parse(text.trim()) : undefined;
  } catch {
    throw new UsageError(`${path} is not valid JSON. Mend it, or set DOCKER_HOST.`);
  }
}

function readIfThere(path: string): string | undefined {
  try {
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  } catch (error) {
    throw new UsageError(
      `Cannot read Docker's settings: ${messageOf(error)}. Mend that, or set DOCKER_CONFIG.`,
    );
  }
}
