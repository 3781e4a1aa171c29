import type { Firing } from '@evalq/collector';
import { formatDuration, formatUsd, toUsd, UsageError } from '@evalq/core';
import {
  listSchedules,
  type Redis,
  readCollector,
  readSchedule,
  removeSchedule,
  saveSchedule,
} from '@evalq/queue';
import { Screen } from '@evalq/report/render/screen';
import { EXIT } from '../exit-codes.ts';
import type { RunFlags, WhereFlags } from '../flags/types.ts';
import { ask } from '../fleet/fleet-results.ts';
import { uploadBlobs } from '../fleet/start-run.ts';
import { fleetAddress, withFleet } from '../fleet/with-fleet.ts';
import { print, printJson, printLine, warn } from '../output/terminal.ts';
import { loadProject } from '../project.ts';
import { draftRun } from '../submission/draft-run.ts';
import { dryRun } from '../submission/dry-run.ts';
import { vetForFleet } from '../submission/vet-for-fleet.ts';
import { apiLookup } from '../submission/vet-run.ts';

export async function add(
  name: string,
  suites: string[],
  flags: RunFlags & { cron: string; tz: string },
): Promise<number> {
  if (!/^[A-Za-z0-9][\w.-]{0,63}$/.test(name)) {
    throw new UsageError(
      `"${name}" cannot name a schedule. Its name comes first, before the suites: up to 64 letters, digits and . _ -`,
    );
  }
  if (flags.maxCost === undefined || flags.deadline === undefined) {
    throw new UsageError('Nobody watches a scheduled run, so it needs both --max-cost and --deadline.');
  }
  const project = await loadProject(flags);
  const draft = await draftRun(suites, flags, project, { schedule: name });
  if (flags.dryRun) return dryRun(draft, apiLookup(project));

  return withFleet(fleetAddress(flags), async (fleet) => {
    const { redis } = fleet;
    const submission = await vetForFleet(fleet, draft, project, { ...flags, mayBeSkipped: false });
    if (!submission) return EXIT.ok;
    await uploadBlobs(redis, draft.blobs);
    await saveSchedule(redis, { name, cron: flags.cron, tz: flags.tz }, submission);
    const saved = (await describeSchedules(redis)).find((schedule) => schedule.name === name);
    await printLine(`Schedule ${name} fires next at ${saved?.next}.`);
    if (!(await readCollector(redis)))
      warn('no collector is running, and it is what fires schedules. Start `evalq collector`.');
    return EXIT.ok;
  });
}

export async function list(flags: WhereFlags & { json?: boolean }): Promise<number> {
  const schedules = await withFleet(fleetAddress(flags), ({ redis }) => describeSchedules(redis));
  if (flags.json) await printJson(schedules);
  else if (schedules.length === 0) await printLine('No schedules.');
  else {
    const screen = new Screen();
    const rows = schedules.map(
      ({ name, cron, tz, next = '', max_cost_usd, deadline_ms, suites, targets }) => [
        ...[name, cron, tz, next, formatUsd(max_cost_usd), formatDuration(deadline_ms)],
        ...[suites.join(','), targets.join(',')],
      ],
    );
    screen.table([['name', 'cron', 'zone', 'next', 'cap', 'deadline', 'suites', 'targets'], ...rows], 0);
    await print(screen.toString());
  }
  return EXIT.ok;
}

export async function remove(name: string, flags: WhereFlags): Promise<number> {
  if (!(await withFleet(fleetAddress(flags), ({ redis }) => removeSchedule(redis, name)))) {
    throw new UsageError(`There is no schedule "${name}". \`evalq schedule list\` shows them.`);
  }
  await printLine(`Removed schedule ${name}.`);
  return EXIT.ok;
}

export async function trigger(schedule: string, flags: WhereFlags): Promise<number> {
  const question = { ask: 'trigger', schedule, at: new Date().toISOString() } as const;
  const { head } = await withFleet(fleetAddress(flags), (fleet) => ask<Firing>(fleet, question));
  if ('stillRunning' in head) {
    throw new UsageError(
      `Run ${head.stillRunning} of ${schedule} is still going, and its runs never overlap. Wait for it or cancel it.`,
    );
  }
  await printLine(head.started);
  return EXIT.ok;
}

async function describeSchedules(redis: Redis) {
  const described = (await listSchedules(redis)).map(async ({ next, ...schedule }) => {
    const manifest = (await readSchedule(redis, schedule.name))?.manifest;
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
