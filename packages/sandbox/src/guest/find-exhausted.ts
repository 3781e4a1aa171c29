import { USER_MOUNTS } from '../policy/layout.ts';
import type { Limits } from '../policy/limits.ts';
import type { CommandResult } from '../sandbox.ts';
import type { Ending, Supervisor } from './supervisor.ts';

/** The kernel keeps no count of the forks that it refused a user, so the program's own words must tell. */
const FORK_REFUSED =
  /can(?:no|')t fork|fork: .*(?:temporarily unavailable|retry)|BlockingIOError: \[Errno 11\]/i;

/** The limit that a failed command ran into, if any. */
export async function findExhausted(
  supervisor: Supervisor,
  { status, outOfMemory, survivors = 0 }: Ending,
  stderr: string,
  limits: Limits,
): Promise<CommandResult['exhausted']> {
  if (status === 0) return undefined;
  // The round trip also shows that the command was not killed as part of the whole container.
  const free = await supervisor.call({ as: 'root', argv: ['stat', '-f', '-c', '%a %d', ...USER_MOUNTS] });
  if (outOfMemory) return 'memory';
  if (free.stdout.toString().split(/\s/).includes('0')) return 'disk';
  return survivors >= limits.pids || FORK_REFUSED.test(stderr) ? 'pids' : undefined;
}
