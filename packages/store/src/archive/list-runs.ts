import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { leakCheck, messageOf, toUsd } from '@evalq/core';
import { historyEntry } from '@evalq/report';
import { findOwner } from '../process-lock.ts';
import { readRecords } from '../read/read-records.ts';
import { StoredSpend } from '../read/stored-spend.ts';
import { isRunId, timeOfRunId } from '../run-id.ts';
import { StoredRun } from '../stored-run.ts';
import type { Listing, Listings } from './archive.ts';
import { readReportHead, readRunHead, reportStamp, stampOf } from './read-run-head.ts';
import { fileOf } from './run-files.ts';

/** A run that has not changed costs one look at its report's time and size. */
export async function listRuns(
  dataDir: string,
  known: Record<string, string>,
  going: readonly string[],
): Promise<Listings> {
  const directory = join(dataDir, 'runs');
  const listings: Listings = { ids: [], changed: [] };
  for (const id of existsSync(directory) ? (await readdir(directory)).filter(isRunId) : []) {
    const run = new StoredRun(dataDir, id);
    const status = statusOf(run, going);
    if (!status) continue;
    listings.ids.push(id);
    if (known[id] === status.stamp) continue;
    const listing = await listingOf(run, status.state).catch((error) => unreadable(id, error));
    listings.changed.push({ stamp: status.stamp, listing });
  }
  return listings;
}

/** Undefined for a run that is still being saved. */
function statusOf(
  run: StoredRun,
  going: readonly string[],
): { state: Listing['state']; stamp: string } | undefined {
  try {
    const stamp = reportStamp(run);
    if (stamp) return { state: 'finished', stamp };
    if (!run.exists) return undefined;
    if (going.includes(run.id) || findOwner(run.privatePath)) return { state: 'running', stamp: 'running' };
    return { state: 'interrupted', stamp: `interrupted-${stampOf(run).recordBytes}` };
  } catch (error) {
    return { state: 'interrupted', stamp: messageOf(error) };
  }
}

async function listingOf(run: StoredRun, state: Listing['state']): Promise<Listing> {
  if (state === 'finished') {
    const { head } = await readReportHead(run);
    return { ...historyEntry(head), run_id: run.id, state, labels: head.labels, gate: head.gate };
  }
  const { spec, resumed } = await readRunHead(run);
  const spend = new StoredSpend(resumed);
  if (state === 'interrupted') await readRecords(fileOf(run, 'records.jsonl'), (record) => spend.add(record));
  const { max_cost, spent, unconfirmed, overrun } = spend.outcomeSoFar(spec);
  const { schedule, suites, labels, created_at: started_at } = spec;
  const about = { run_id: run.id, state, schedule, suites, labels, started_at, targets: [] };
  leakCheck(spec.redact ? spec.sentinels : [])(JSON.stringify(about), 'the list of runs');
  const budget = {
    max_cost_usd: max_cost === null ? null : toUsd(max_cost),
    spent_usd: toUsd(spent),
    unconfirmed_usd: toUsd(unconfirmed),
    overrun_usd: toUsd(overrun),
    lower_bound: true as const,
  };
  return { ...about, budget };
}

function unreadable(run_id: string, error: unknown): Listing {
  return {
    run_id,
    state: 'interrupted',
    problem: messageOf(error),
    started_at: timeOfRunId(run_id),
    suites: [],
    targets: [],
    budget: { max_cost_usd: null, spent_usd: 0, unconfirmed_usd: 0, overrun_usd: 0, lower_bound: true },
  };
}
