import { posix } from 'node:path';
import { commandsOf } from '@evalq/checks/members';
import { isWritable } from '@evalq/checks/workspace/checks-path';
import type { Case } from '@evalq/core';
import { type Sandbox, shellQuote } from '@evalq/sandbox';

/** In the harness area. */
const PINNED = 'bin';

/**
 * Call after setup and before the candidate; gives the checks' environment. Checks search the writable
 * directories of PATH last, so what setup put there, such as a virtual environment's python3, would lose to the
 * image's program of the same name. These, and no later arrivals, get a place at the front.
 */
export async function pinSetupPrograms(sandbox: Sandbox, testCase: Case): Promise<Case['env']> {
  const { checks, env } = testCase;
  if (commandsOf(checks).length === 0 || sandbox.isRoot) return env;
  const path = env?.PATH ?? sandbox.searchPath;
  const writable = path.split(':').filter((directory) => isWritable(sandbox, directory));
  const found = await sandbox.findPrograms({ path, directories: writable });
  const pins = [...found.values()]
    // The shell names its builtins without a directory.
    .filter((program) => program.includes('/') && isWritable(sandbox, program))
    .map((program) => ({
      path: posix.join(PINNED, posix.basename(program)),
      // Not a link: Python finds its virtual environment by the path that it was started with.
      content: `#!/bin/sh\nexec ${shellQuote(posix.resolve(sandbox.paths.workspace, program))} "$@"\n`,
      mode: 0o755,
    }));
  if (pins.length === 0) return env;
  await sandbox.place('harness', pins);
  return { ...env, PATH: `${posix.join(sandbox.paths.harness, PINNED)}:${path}` };
}
