import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { withLock } from '../lock.mjs';
import { SetupError, say } from '../messages.mjs';
import { findProgram, run } from '../programs.mjs';

const POLICY_FILE = '/usr/sbin/policy-rc.d';
const START_NOTHING = '#!/bin/sh\n# Written by the evalq set-up while it installs packages.\nexit 101\n';

/** `{id, codename}` on Debian and Ubuntu; undefined elsewhere. */
export function distribution() {
  if (!existsSync('/etc/os-release')) return undefined;
  const { ID, VERSION_CODENAME } = parseEnv(readFileSync('/etc/os-release', 'utf8'));
  return ['debian', 'ubuntu'].includes(ID) ? { id: ID, codename: VERSION_CODENAME } : undefined;
}

export const canInstall = () => process.getuid?.() === 0 && distribution() !== undefined;

/** Installs the package of each program that is missing. `programs` maps a program to its package. */
export async function installMissing(programs) {
  const missing = Object.entries(programs).filter(([program]) => !findProgram(program));
  if (missing.length > 0) await install([...new Set(missing.map(([, name]) => name))]);
}

export async function install(packages) {
  if (!canInstall()) throw new SetupError(`Install these packages, then try again: ${packages.join(' ')}`);
  say(`installing ${packages.join(', ')} with apt-get; no system service is started`);
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive', NEEDRESTART_SUSPEND: '1' } };
  const aptGet = ['apt-get', '-q', '-o', 'DPkg::Lock::Timeout=120'];
  await withLock('system packages', () => {
    try {
      run([...aptGet, 'update'], options);
    } catch (error) {
      say(`${error.message}\nGoing on with the package lists that are there.`);
    }
    withoutServices(() =>
      run([...aptGet, 'install', '-y', '--no-install-recommends', '--no-remove', ...packages], options),
    );
  });
}

/** Packages ask policy-rc.d before they start a service. A policy that the administrator wrote is left to decide. */
function withoutServices(work) {
  if (existsSync(POLICY_FILE) && readFileSync(POLICY_FILE, 'utf8') !== START_NOTHING) return work();
  // Ctrl+C still ends apt-get; this process must outlive it to take the policy away.
  const outlive = () => {};
  process.on('SIGINT', outlive);
  writeFileSync(POLICY_FILE, START_NOTHING, { mode: 0o755 });
  try {
    return work();
  } finally {
    rmSync(POLICY_FILE);
    process.off('SIGINT', outlive);
  }
}
