import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cacheDirectory } from '../../../scripts/setup/paths.mjs';
import { Child } from '../child.ts';

const VERSION = '0.126.0';

export const PROMPTFOO_HOME = join(cacheDirectory(process.env), `promptfoo-${VERSION}`);
const PROGRAM = join(PROMPTFOO_HOME, 'node_modules/.bin/promptfoo');
const TO_STDERR = { stdio: ['ignore', 2, 2] };

/** promptfoo needs Node 22 or later. */
function nodeDirectory() {
  if (Number.parseInt(process.versions.node, 10) >= 22) return dirname(process.execPath);
  const prefix = join(PROMPTFOO_HOME, 'node');
  try {
    if (!existsSync(join(prefix, 'bin/node'))) {
      execFileSync(
        'micromamba',
        ['create', '-yq', '-p', prefix, '-c', 'conda-forge', 'nodejs>=22'],
        TO_STDERR,
      );
    }
  } catch (cause) {
    throw new Error('promptfoo needs Node 22 or later: run this on it, or put micromamba on the PATH.', {
      cause,
    });
  }
  return join(prefix, 'bin');
}

/** Installs promptfoo outside the project if need be, and gives the function that runs its `eval` in a scene. */
export function installPromptfoo() {
  mkdirSync(PROMPTFOO_HOME, { recursive: true });
  const PATH = nodeDirectory() + delimiter + process.env.PATH;
  if (!existsSync(PROGRAM)) {
    const install = [
      'install',
      '--prefix',
      PROMPTFOO_HOME,
      '--ignore-scripts',
      '--no-audit',
      `promptfoo@${VERSION}`,
    ];
    execFileSync('npm', install, { ...TO_STDERR, cwd: PROMPTFOO_HOME, env: { ...process.env, PATH } });
  }
  const off = ['TELEMETRY', 'UPDATE', 'SHARING', 'REMOTE_GENERATION'].map((name) => [
    `PROMPTFOO_DISABLE_${name}`,
    '1',
  ]);
  return (scene, args, more = {}) => {
    const home = { HOME: scene.root, PROMPTFOO_CONFIG_DIR: scene.path('.promptfoo') };
    const env = { PATH, ...home, ...Object.fromEntries(off), ...more };
    const quiet = ['--no-cache', '--no-progress-bar', '--no-table'];
    return new Child(PROGRAM, ['eval', ...quiet, ...args], { cwd: scene.directory, env }).done;
  };
}
