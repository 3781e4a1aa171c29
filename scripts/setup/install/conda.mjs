import { rmSync } from 'node:fs';
import { say } from '../messages.mjs';
import { run } from '../programs.mjs';

/** Installs the packages into `prefix`, in place of whatever was there. Needs micromamba on PATH. */
export function installFromCondaForge(prefix, packages) {
  say(`installing ${packages.join(', ')} from conda-forge into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const channel = ['--override-channels', '-c', 'conda-forge'];
  run(['micromamba', 'create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...packages]);
}
