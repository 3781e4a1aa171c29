import { parseDuration } from '@evalq/core';
import { join, split } from 'shlex';
import type { HealthcheckConfig } from '../task-schema.ts';

export interface Readiness {
  run: string;
  timeout_ms: number;
}

/** Docker's defaults. */
export const DOCKER_TIMING = { interval: 30_000, timeout: 30_000, start_period: 0, retries: 3 };

/** evalq tries more often than Docker does, and gives up no sooner than Docker could have. */
export function readiness(run: string, timing: typeof DOCKER_TIMING): Readiness {
  const { interval, timeout, start_period, retries } = timing;
  return { run, timeout_ms: Math.max(1000, start_period + Math.max(1, retries) * (interval + timeout)) };
}

export function taskReadiness(check: HealthcheckConfig | undefined): Readiness[] {
  if (!check) return [];
  const { interval_sec: interval, timeout_sec: timeout, start_period_sec: start_period, retries } = check;
  return [readiness(join(['bash', '-c', check.command]), { interval, timeout, start_period, retries })];
}

/** The HEALTHCHECK of a Dockerfile's last stage, which Harbor waits for as it starts a container. */
export function dockerfileReadiness(dockerfile: string): Readiness | undefined {
  const lines = dockerfile.replace(/^[ \t]*#.*\n/gm, '').replace(/\\[ \t]*\n/g, '');
  const last = lines.match(/^[ \t]*(FROM|HEALTHCHECK)[ \t](?!\S+ import ).*/gim)?.at(-1) ?? '';
  const [, flags = '', command] = /^\s*HEALTHCHECK\s+((?:--\S+\s+)*)CMD\s*(.+)/i.exec(last) ?? [];
  if (!command) return undefined;
  const timing = { ...DOCKER_TIMING };
  for (const flag of split(flags)) {
    const [name = '', value = ''] = flag.slice(2).replace('-', '_').split('=');
    const parsed = name === 'retries' ? Number(value) : parseDuration(value);
    if (parsed) Object.assign(timing, { [name]: parsed });
  }
  return readiness(asShellLine(command), timing);
}

/** As in Docker, what is not a JSON list is a shell line. */
function asShellLine(command: string): string {
  try {
    const words = JSON.parse(command);
    return Array.isArray(words) ? join(words) : command;
  } catch {
    return command;
  }
}
