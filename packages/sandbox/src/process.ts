import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { needsDocker, ProcessSandbox } from './process/process-sandbox.ts';
import type { SandboxEngine, SandboxSpec } from './sandbox.ts';

/** Sandboxes that are temporary directories: no isolation, no limits, and the host's programs for an image. */
export function processEngine(searchPath = process.env.PATH ?? '/usr/bin:/bin'): SandboxEngine {
  const open = new Set<ProcessSandbox>();
  return {
    kind: 'process',
    prepare: async (_image, _readBlob, _signal, policy = {}) => {
      checkSupported(policy);
      return {};
    },
    async open(spec, signal) {
      signal.throwIfAborted();
      checkSupported(spec);
      const { keep, keepProcesses = false } = spec;
      const root = await realpath(await mkdtemp(join(tmpdir(), 'evalq-sandbox-')));
      const onClosed = () => open.delete(sandbox);
      const sandbox: ProcessSandbox = new ProcessSandbox({
        root,
        searchPath,
        keep,
        keepProcesses,
        signal,
        onClosed,
      });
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

function checkSupported(spec: Partial<SandboxSpec>): void {
  const { root, workdir, services = {}, entrypoint, install, sharedSetup } = spec;
  if (sharedSetup) throw needsDocker('share a setup');
  if (root) throw needsDocker('run commands as root');
  if (workdir) throw needsDocker('use a workdir');
  if (Object.keys(services).length > 0) throw needsDocker('start services');
  if (entrypoint) throw needsDocker('start an entrypoint');
  if (install) throw needsDocker('install a directory of an image');
}
