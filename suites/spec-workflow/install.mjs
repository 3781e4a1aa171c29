// Installs the image's pinned packages into its build context, for engines whose builds have no network.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const LOCK = join(import.meta.dirname, 'image/package-lock.json');
const MODULES = join(import.meta.dirname, 'image/node_modules');
const STAMP = '.installed-from.json';

const isInstalled = () =>
  existsSync(join(MODULES, STAMP)) && readFileSync(join(MODULES, STAMP)).equals(readFileSync(LOCK));

export function installImagePackages() {
  if (isInstalled()) return;
  // Installed aside and moved in whole: a build never sees half of it, even with two installs at once.
  const staging = mkdtempSync(join(import.meta.dirname, '.install-'));
  try {
    copyFileSync(LOCK, join(staging, 'package-lock.json'));
    copyFileSync(join(import.meta.dirname, 'image/package.json'), join(staging, 'package.json'));
    const options = ['--prefix', staging, '--ignore-scripts', '--no-bin-links', '--no-audit', '--no-fund'];
    execFileSync('npm', ['ci', ...options], { stdio: ['ignore', process.stderr, process.stderr] });
    copyFileSync(LOCK, join(staging, 'node_modules', STAMP));
    if (isInstalled()) return;
    rmSync(MODULES, { recursive: true, force: true });
    renameSync(join(staging, 'node_modules'), MODULES);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
