import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { Child } from '../test/support/child.ts';

const VERSION = '0.126.0';

const HOME = join(process.env.EVALQ_CACHE_DIR ?? join(homedir(), '.cache/evalq'), `promptfoo-${VERSION}`);
const PROGRAM = join(HOME, 'node_modules/.bin/promptfoo');
const TO_STDERR = { stdio: ['ignore', 2, 2] };

/** promptfoo needs Node 22 or later. */
function nodeDirectory() {
  if (Number.parseInt(process.versions.node, 10) >= 22) return dirname(process.execPath);
  const prefix = join(HOME, 'node');
  try {
    if (!existsSync(join(prefix, 'bin/node'))) {
      execFileSync(
        'micromamba',
        ['create', '-yq', '-p', prefix, '-c', 'conda-forge', 'nodejs>=22'],
        TO_STDERR,
      );
    }
  } catch (cause) {
    throw new Error(
      'promptfoo needs Node 22 or later: run the benchmark on it, or put micromamba on the PATH.',
      { cause },
    );
  }
  return join(prefix, 'bin');
}

/** Installs promptfoo outside the project if need be, and gives the function that runs it on `suites/rows.csv`. */
export function promptfooFor(scene, provider) {
  mkdirSync(HOME, { recursive: true });
  const PATH = nodeDirectory() + delimiter + process.env.PATH;
  if (!existsSync(PROGRAM)) {
    const install = ['install', '--prefix', HOME, '--ignore-scripts', '--no-audit', `promptfoo@${VERSION}`];
    execFileSync('npm', install, { ...TO_STDERR, cwd: HOME, env: { ...process.env, PATH } });
  }
  scene.write('promptfooconfig.yaml', {
    prompts: ['Say ok {{n}}'],
    providers: [
      { id: 'openai:chat:m', config: { apiBaseUrl: provider.baseUrl('openai-chat'), apiKey: 'none' } },
    ],
    defaultTest: { assert: [{ type: 'contains', value: 'ok' }] },
    tests: 'file://suites/rows.csv',
  });
  const off = ['TELEMETRY', 'UPDATE', 'SHARING', 'REMOTE_GENERATION'].map((name) => [
    `PROMPTFOO_DISABLE_${name}`,
    '1',
  ]);
  const env = {
    PATH,
    HOME: scene.root,
    PROMPTFOO_CONFIG_DIR: scene.path('.promptfoo'),
    ...Object.fromEntries(off),
  };
  const args = ['eval', '--no-cache', '--no-progress-bar', '--no-table', '--max-concurrency', '32'];
  return () => new Child(PROGRAM, args, { cwd: scene.directory, env }).done;
}
