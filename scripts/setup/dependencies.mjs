import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensure } from './lock.mjs';
import { say } from './messages.mjs';
import { root } from './paths.mjs';
import { run } from './programs.mjs';

const packagesIn = (lockFile) => JSON.parse(readFileSync(lockFile, 'utf8')).packages;

/** Compares the lock file with npm's own note of what it installed, which it writes last. */
export function dependenciesAreCurrent(directory) {
  const note = join(directory, 'node_modules/.package-lock.json');
  if (!existsSync(note)) return false;
  const installed = packagesIn(note);
  return Object.entries(packagesIn(join(directory, 'package-lock.json')))
    .filter(([path]) => path.includes('node_modules/'))
    .every(([path, wanted]) =>
      path in installed ? installed[path].version === wanted.version : wanted.optional,
    );
}

function ensurePackages(directory, what) {
  const areCurrent = () => dependenciesAreCurrent(directory);
  return ensure(join(directory, 'node_modules'), areCurrent, () => {
    say(`installing ${what}`);
    // Not `npm ci`, which would take node_modules away from whatever is running. No dependency needs its
    // install script. The last two flags undo what an outer `npm install -g` or `npm pack --dry-run` hands down.
    const flags = ['--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
    run(['npm', 'install', ...flags, '--no-global', '--no-dry-run', '--prefix', directory], {
      cwd: directory,
    });
  });
}

export const ensureDependencies = () => ensurePackages(root, 'the npm dependencies');

/** Into the image's build context, since the private engine's builds have no network. */
export const ensureSpecWorkflowPackages = () =>
  ensurePackages(join(root, 'suites/spec-workflow/image'), "the packages of suites/spec-workflow's image");
