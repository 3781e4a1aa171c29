import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installFromCondaForge } from '../../../scripts/setup/install/conda.mjs';
import { ensure, shortHash } from '../../../scripts/setup/lock.mjs';
import { say } from '../../../scripts/setup/messages.mjs';
import { cacheDirectory } from '../../../scripts/setup/paths.mjs';
import { findProgram, run, tryRun } from '../../../scripts/setup/programs.mjs';

const IS_FIT = 'import sys, ensurepip; assert sys.version_info >= (3, 12)';

function makeEnvironment(prefix) {
  const python = ['python3', 'python3.13', 'python3.12'].find(
    (name) => tryRun([name, '-c', IS_FIT]) !== undefined,
  );
  if (python) run([python, '-m', 'venv', '--clear', prefix]);
  else if (findProgram('micromamba')) installFromCondaForge(prefix, ['python=3.12', 'pip']);
  else throw new Error('Install Python 3.12 or later with its venv module, or put micromamba on the PATH.');
}

/** Installs pinned packages from PyPI outside the project if need be, and gives the path of their `program`. */
export async function installFromPyPi(program, packages) {
  const prefix = join(cacheDirectory(process.env), `${program}-${shortHash(packages.join())}`);
  const finished = join(prefix, '.finished');
  await ensure(
    prefix,
    () => existsSync(finished),
    () => {
      makeEnvironment(prefix);
      say(`installing ${packages.join(' and ')} into ${prefix}`);
      run([join(prefix, 'bin/python'), '-m', 'pip', 'install', '--quiet', ...packages]);
      writeFileSync(finished, '');
    },
  );
  return join(prefix, 'bin', program);
}
