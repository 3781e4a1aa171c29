import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import type { Limits } from '../policy/limits.ts';
import { dial, withTimeout } from './api/client.ts';

const INTERVAL_MS = 2000;
/** The engine starts a process to measure a container's files, so it is asked only at every fifth look. */
const LOOKS_PER_SIZE = 5;
/** The supervisor's own lines in /etc. */
const ALLOWANCE_BYTES = 1024 * 1024;

/**
 * Measures the two things that no kernel limit covers, until `signal` aborts, and gives the first excess:
 * files in places that the image itself opens to everyone, and memory where a large disk widened its limit.
 */
export async function watchUsage(docker: Docker, id: string, limits: Limits, signal: AbortSignal) {
  const get = <T>(path: string, options: object) =>
    withTimeout(
      dial<T>(docker, {
        path: `/containers/${id}/${path}?`,
        method: 'GET',
        options,
        statusCodes: { 200: true },
      }),
    );
  for (let look = 1; await sleep(INTERVAL_MS, true, { signal, ref: false }).catch(() => false); look++) {
    // A lost engine or container shows on the sandbox's stream.
    const layer =
      look % LOOKS_PER_SIZE === 0
        ? await get<{ SizeRw?: number }>('json', { size: true }).catch(() => undefined)
        : undefined;
    if ((layer?.SizeRw ?? 0) > limits.disk_bytes + ALLOWANCE_BYTES)
      return "the sandbox's processes wrote more than the disk limit into the image's directories (see `resources`: disk)";
    if (limits.container_bytes === limits.memory_bytes) continue;
    const options = { stream: false, 'one-shot': true };
    const usage = await get<{ memory_stats?: { stats?: { anon?: number; rss?: number } } }>(
      'stats',
      options,
    ).catch(() => undefined);
    const stats = usage?.memory_stats?.stats;
    if ((stats?.anon ?? stats?.rss ?? 0) > limits.memory_bytes)
      return 'the sandbox ran out of memory (see `resources`: memory)';
  }
  return undefined;
}
