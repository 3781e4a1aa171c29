import type { Firing } from '@evalq/collector';
import { toUsd, UsageError } from '@evalq/core';
import * as queue from '@evalq/queue';
import type { Context } from '../context.ts';
import type { RunOptions, WhereOptions } from '../options.ts';
import { type PreparedRun, prepareRun } from '../prepare/prepare-run.ts';
import { sendRequest } from './fleet-results.ts';
import { uploadBlobs } from './start-run.ts';
import { validateForFleet } from './submit-run.ts';
import { fleetAddress, withFleet } from './with-fleet.ts';

export async function prepareSchedule(
  name: string,
  suites: readonly string[],
  options: RunOptions,
  context: Context,
): Promise<PreparedRun> {
  if (!/^[A-Za-z0-9][\w.-]{0,63}$/.test(name)) {
    throw new UsageError(
      `"${name}" cannot name a schedule. Its name comes first, before the suites: up to 64 letters, digits and . _ -`,
    );
  }
  if (options.maxCost === undefined || options.deadline === undefined) {
    throw new UsageError('Nobody watches a scheduled run, so it needs both --max-cost and --deadline.');
  }
  return prepareRun(suites, options, context, { schedule: name });
}

/** Replaces any schedule of that name, and gives the time at which it fires next. */
export function saveSchedule(
  name: string,
  prepared: PreparedRun,
  options: RunOptions & { cron: string; tz: string },
  context: Context,
): Promise<string | undefined> {
  return withFleet(fleetAddress(options), context, async (fleet) => {
    const { redis } = fleet;
    const submission = await validateForFleet(fleet, prepared, options, context);
    await uploadBlobs(redis, prepared.blobs);
    await queue.saveSchedule(redis, { name, cron: options.cron, tz: options.tz }, submission);
    if (!(await queue.readCollector(redis))) {
      const message = 'no collector is running, and it is what fires schedules. Start `evalq collector`.';
      context.emit({ type: 'warning', message });
    }
    return (await describeSchedules(redis)).find((schedule) => schedule.name === name)?.next;
  });
}

export function listSchedules(options: WhereOptions, context: Context) {
  return withFleet(fleetAddress(options), context, ({ redis }) => describeSchedules(redis));
}

export async function removeSchedule(name: string, options: WhereOptions, context: Context): Promise<void> {
  if (await withFleet(fleetAddress(options), context, ({ redis }) => queue.removeSchedule(redis, name)))
    return;
  throw new UsageError(`There is no schedule "${name}". \`evalq schedule list\` shows them.`);
}

/** Starts a run of the schedule now, and gives its id. */
export async function triggerSchedule(
  schedule: string,
  options: WhereOptions,
  context: Context,
): Promise<string> {
  const request = { type: 'trigger', schedule, at: new Date().toISOString() } as const;
  const { head } = await withFleet(fleetAddress(options), context, (fleet) =>
    sendRequest<Firing>(fleet, request),
  );
  if ('started' in head) return head.started;
  throw new UsageError(
    `Run ${head.stillRunning} of ${schedule} is still going, and its runs never overlap. Wait for it or cancel it.`,
  );
}

async function describeSchedules(redis: queue.Redis) {
  const described = (await queue.listSchedules(redis)).map(async ({ next, ...schedule }) => {
    const manifest = (await queue.readSchedule(redis, schedule.name))?.manifest;
    return {
      ...schedule,
      next: next === undefined ? undefined : new Date(next).toISOString().replace('.000', ''),
      max_cost_usd: toUsd(manifest?.max_cost ?? 0),
      deadline_ms: manifest?.deadline_ms ?? 0,
      suites: manifest?.suites ?? [],
      targets: manifest?.targets.map(({ name }) => name) ?? [],
    };
  });
  return Promise.all(described);
}
