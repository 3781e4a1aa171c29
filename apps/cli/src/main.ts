import { messageOf, UsageError } from '@evalq/core';
import { loadEnvFiles } from '@evalq/runner/env-files';
import { EXIT } from './exit-codes.ts';
import { flushed, say } from './output/terminal.ts';
import { runProgram } from './program.ts';

function explain(error: unknown): number {
  const stack = process.env.EVALQ_DEBUG && error instanceof Error ? error.stack : undefined;
  say(`evalq: ${stack ?? messageOf(error)}`);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

async function main(): Promise<number> {
  loadEnvFiles(process.env, process.cwd());
  return runProgram(process.argv.slice(2));
}

// Node's own exit code for a crash is 1, which would read as a failed gate.
process.on('uncaughtException', (error) => {
  explain(error);
  process.exit(EXIT.failed);
});
// A reader that has seen enough, such as `head`, must not change the exit code.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

// Should the event loop run dry before `main` has answered, that is no pass.
process.exitCode = EXIT.failed;
void main()
  .catch(explain)
  .then((code) => flushed().then(() => process.exit(code)));
