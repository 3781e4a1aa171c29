import type { CommandResult, Sandbox } from '@evalq/sandbox';
import { jailCommand } from './jail.ts';
import { failure, refusal, type Tool, type ToolContext, type ToolOutcome } from './tool.ts';
import { workspaceTool } from './workspace-tool.ts';

/** For each of stdout and stderr. Every later request of the trial pays for it again. */
const MAX_OUTPUT_BYTES = 16 * 1024;

/** Linux takes no single argument above 128 KiB. */
export const MAX_ARGUMENT_BYTES = 120 * 1024;

export const runCommand = workspaceTool({
  name: 'run_command',
  description: 'Runs a command with sh in the workspace, with no stdin. Gives its exit code and output.',
  fields: { command: 'The command line.' },
  run: async ({ command }, sandbox, context) =>
    unrunnable(command) ?? execute(['sh', '-c', command], sandbox, context),
});

/**
 * Each call is a new bash, so that `exit`, a time-out or a program that reads stdin cannot spoil the next one.
 * It starts from the state that the last one wrote down as it ended.
 */
const WITH_STATE = `evalq_state=\${TMPDIR:-/tmp}/.evalq-shell evalq_line=$1
shift
evalq_save() {
  { local status=$?; set +eux; } 2>/dev/null
  { (unset SHLVL; builtin export -p); declare -f; printf 'builtin cd %q\\n' "$PWD"; } 2>/dev/null >|"$evalq_state"
  return $status
}
if [ -s "$evalq_state" ]; then
  unset $(compgen -e)
  . "$evalq_state"
fi 2>/dev/null
trap evalq_save EXIT
eval "$evalq_line"
evalq_save`;

export const bashRunCommand = workspaceTool({
  name: 'run_command',
  description:
    'Runs a command with bash, with no stdin. Gives its exit code and output. The current directory, exported ' +
    'variables and functions carry over to the next call. Start a server in the background, with &.',
  fields: { command: 'The command line.' },
  run: async ({ command }, sandbox, context) =>
    unrunnable(command) ?? execute(['bash', '-c', WITH_STATE, 'bash', command], sandbox, context),
});

export function jailedRunCommand(allowed: readonly string[]): Tool {
  return workspaceTool({
    name: 'run_command',
    description:
      `Runs one of these programs in the workspace: ${allowed.join(', ') || 'none'}. Gives its exit code and ` +
      'output. There is no shell: quotes work, but pipes, redirects, chaining, variables and globs do not. ' +
      'Paths must be relative and stay in the workspace.',
    fields: { command: 'The program and its arguments.' },
    async run({ command }, sandbox, context) {
      const problem = unrunnable(command);
      if (problem) return problem;
      const jailed = await jailCommand(command, allowed, sandbox);
      return 'refused' in jailed ? refusal(jailed.refused) : execute(jailed.argv, sandbox, context);
    },
  });
}

export function withExitCode(exitCode: number, output: string): string {
  return `exit code: ${exitCode}${output && `\n${output}`}`;
}

function unrunnable(command: string): ToolOutcome | undefined {
  if (command.includes('\0')) return failure('a command cannot hold a NUL character');
  if (Buffer.byteLength(command) <= MAX_ARGUMENT_BYTES) return undefined;
  return failure(
    `the command is over ${MAX_ARGUMENT_BYTES / 1024} KiB; put long text in a file with write_file`,
  );
}

async function execute(
  argv: string[],
  sandbox: Sandbox,
  { env, user, timeLeftMs }: ToolContext,
): Promise<ToolOutcome> {
  const result = await sandbox.run({
    argv,
    env,
    user,
    timeoutMs: timeLeftMs,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  });
  const { exitCode, timedOut } = result;
  return { text: withExitCode(exitCode, describeOutput(result)), exitCode, timedOut };
}

function describeOutput({ stdout, stderr, truncated, timedOut, exhausted }: CommandResult): string {
  const parts = [
    stdout,
    stderr && `stderr:\n${stderr}`,
    truncated &&
      `[output truncated: only the start and the end are shown, ${MAX_OUTPUT_BYTES / 1024} KiB a stream]`,
    exhausted && `[the command ran into the sandbox's ${exhausted} limit]`,
    timedOut && '[the command was stopped: time is up]',
  ];
  return parts.filter(Boolean).join('\n');
}
