import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ProcessSandbox } from './process/process-sandbox.ts';
import type { SandboxEngine } from './sandbox.ts';

/** Sandboxes that are temporary directories: no isolation, no limits, and the host's programs for an image. */
export function processEngine(searchPath = process.env.PATH ?? '/usr/bin:/bin'): SandboxEngine {
  const open = new Set<ProcessSandbox>();
  return {
    kind: 'process',
    prepare: async () => {},
    async open({ keep }, signal) {
      signal.throwIfAborted();
      const root = await realpath(await mkdtemp(join(tmpdir(), 'evalq-sandbox-')));
      const onClosed = () => open.delete(sandbox);
      const sandbox: ProcessSandbox = new ProcessSandbox({ root, searchPath, keep, signal, onClosed });
      open.add(sandbox);
      await sandbox.makeDirectories();
      return sandbox;
    },
    reap: async () => 0,
    async close() {
      await Promise.all([...open].map((sandbox) => sandbox.close()));
    },
  };
}
