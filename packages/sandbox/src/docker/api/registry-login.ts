import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { AuthConfig } from 'dockerode';
import { type Environment, readClientConfig } from './endpoint.ts';

/** The key under which `docker login` files Docker Hub. */
const HUB = 'https://index.docker.io/v1/';

/** What `docker login` saved for the registry of an image, if anything. */
export async function registryLogin(image: string, env: Environment): Promise<AuthConfig | undefined> {
  const registry = /^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1];
  const serveraddress = registry === undefined || registry === 'docker.io' ? HUB : registry;
  const { auths, credHelpers, credsStore } = readClientConfig(env);
  const helper = credHelpers?.[serveraddress] ?? credsStore;
  // A public image needs no login, so a helper that has none, or fails, must not stop the pull.
  if (helper) return askHelper(helper, serveraddress, env).catch(() => undefined);
  const saved = auths?.[serveraddress]?.auth;
  if (!saved) return undefined;
  const [username, ...password] = Buffer.from(saved, 'base64').toString().split(':');
  return { username, password: password.join(':'), serveraddress };
}

async function askHelper(helper: string, serveraddress: string, env: Environment): Promise<AuthConfig> {
  const asking = promisify(execFile)(`docker-credential-${helper}`, ['get'], { env, timeout: 10_000 });
  asking.child.stdin?.on('error', () => {}).end(serveraddress);
  const { Username, Secret }: { Username: string; Secret: string } = JSON.parse((await asking).stdout);
  return { username: Username, password: Secret, serveraddress };
}
