import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Environment, readClientConfig } from './endpoint.ts';

/** The key under which `docker login` files Docker Hub. */
const HUB = 'https://index.docker.io/v1/';
const HUB_HOSTS = ['docker.io', 'index.docker.io', 'registry-1.docker.io'];

/** A credential helper gives this as the user where the secret is an identity token. */
const TOKEN_USER = '<token>';

export interface Login {
  serveraddress: string;
  username?: string;
  password?: string;
  identitytoken?: string;
}

/** What `docker login` saved for the registry of an image, if anything. */
export function registryLogin(image: string, env: Environment): Promise<Login | undefined> {
  return loginAt(/^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io', env);
}

/** The logins that a build may need, by address: Docker Hub's, and those of the registries that `text` names. */
export async function loginsFor(text: string, env: Environment): Promise<Record<string, Login>> {
  const { auths, credHelpers } = readClientConfig(env);
  const named = Object.keys({ ...auths, ...credHelpers })
    .map(hostOf)
    .filter((host) => text.includes(host));
  const logins = await Promise.all([...new Set(['docker.io', ...named])].map((host) => loginAt(host, env)));
  return Object.fromEntries(logins.flatMap((login) => (login ? [[login.serveraddress, login]] : [])));
}

export async function loginAt(host: string, env: Environment): Promise<Login | undefined> {
  const serveraddress = HUB_HOSTS.includes(host) ? HUB : host;
  const { auths = {}, credHelpers, credsStore } = readClientConfig(env);
  const helper = credHelpers?.[serveraddress] ?? credsStore;
  // A public image needs no login, so a helper that has none, or fails, must not stop the pull.
  if (helper) return askHelper(helper, serveraddress, env).catch(() => undefined);
  const saved = Object.entries(auths).find(([address]) => hostOf(address) === hostOf(serveraddress))?.[1];
  if (saved?.identitytoken) return { identitytoken: saved.identitytoken, serveraddress };
  if (!saved?.auth) return undefined;
  const [username, ...password] = Buffer.from(saved.auth, 'base64').toString().split(':');
  return { username, password: password.join(':'), serveraddress };
}

function hostOf(address: string): string {
  return address.replace(/^https?:\/\//, '').replace(/\/.*/, '');
}

async function askHelper(helper: string, serveraddress: string, env: Environment): Promise<Login> {
  const asking = promisify(execFile)(`docker-credential-${helper}`, ['get'], { env, timeout: 10_000 });
  asking.child.stdin?.on('error', () => {}).end(serveraddress);
  const { Username, Secret }: { Username: string; Secret: string } = JSON.parse((await asking).stdout);
  return Username === TOKEN_USER
    ? { identitytoken: Secret, serveraddress }
    : { username: Username, password: Secret, serveraddress };
}
