import { posix } from 'node:path';
import type { Case } from '@evalq/core';
import type { Directory, Sandbox, SandboxFile } from '@evalq/sandbox';

const FALLBACK = '/tmp/evalq-home';

/** Prints the uid, and a home that the user can write. */
const FIND_HOME = `[ -d "$HOME" ] && [ -w "$HOME" ] || { HOME=${FALLBACK}; mkdir -p "$HOME"; }; id -u; printf %s "$HOME"`;

export interface AgentHome {
  directory: Directory;
  path: string;
  /** The agent's uid, where root places its files. */
  owner?: string;
}

/** The sandbox's home, unless the case has the agent run as one of the image's users. */
export async function findAgentHome(
  sandbox: Sandbox,
  { user, setup_timeout_ms: timeoutMs }: Case,
): Promise<AgentHome> {
  const found = user && (await sandbox.run({ argv: ['/bin/sh', '-c', FIND_HOME], user, timeoutMs }));
  const [owner = '0', path = ''] = found ? found.stdout.split('\n') : [];
  return owner === '0'
    ? { directory: 'home', path: sandbox.paths.home }
    : { directory: path as Directory, path, owner };
}

export async function placeHomeFiles(
  sandbox: Sandbox,
  { directory, path, owner }: AgentHome,
  files: SandboxFile[],
  timeoutMs: number,
): Promise<void> {
  if (files.length === 0) return;
  await sandbox.place(directory, files);
  if (owner === undefined) return;
  const tops = new Set(files.map((file) => posix.join(path, posix.normalize(file.path).split('/')[0] ?? '')));
  await sandbox.run({ argv: ['chown', '-Rh', owner, ...tops], timeoutMs });
}
