// Bundles the command with every dependency, split so that each subcommand loads only what it uses.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

// Bundled CommonJS dependencies expect these names.
const commonJsNames = `import { createRequire as evalqCreateRequire } from 'node:module';
const require = evalqCreateRequire(import.meta.url), __dirname = import.meta.dirname;`;

rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { evalq: 'apps/cli/src/main.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: ['*.node', 'cpu-features'],
  banner: { js: commonJsNames },
  logLevel: 'warning',
});
