import { existsSync, lstatSync } from 'node:fs';
import { LeakError, type RunSpec, refuseNewerFormat } from '@evalq/core';
import { upgradeFile } from '@evalq/core/format-1';
import type { Report } from '@evalq/report';
import type { StoredRun } from '../stored-run.ts';
import type { RunHead, RunStamp } from './archive.ts';
import { fileOf, readHead } from './run-files.ts';

export function reportStamp(run: StoredRun): string | undefined {
  const stats = lstatSync(run.path('report.json'), { throwIfNoEntry: false });
  return stats && `${stats.mtimeMs}-${stats.size}`;
}

export function stampOf(run: StoredRun): RunStamp {
  const recordBytes = lstatSync(run.recordsPath, { throwIfNoEntry: false })?.size ?? 0;
  return { report: reportStamp(run), recordBytes };
}

export async function readSpec(run: StoredRun) {
  const { head, cases } = await readHead<RunSpec>(run, 'manifest.json');
  refuseNewerFormat(head, run.path('manifest.json'));
  return { spec: upgradeFile(head), definitions: cases };
}

export async function readReportHead(run: StoredRun) {
  const { head, cases } = await readHead<Omit<Report, 'cases'>>(run, 'report.json');
  return { head, results: cases };
}

/** Refuses a run that the redaction self-check stopped. */
export async function readRunHead(run: StoredRun): Promise<RunHead> {
  const has = (name: string) => existsSync(run.path(name)) && fileOf(run, name);
  const manifest = await readSpec(run);
  const report = reportStamp(run) === undefined ? undefined : await readReportHead(run);
  const outcome = has('outcome.json') ? await run.outcome() : undefined;
  const resumed = has('resumed.json') ? await run.resumption() : undefined;
  if (outcome?.stop_reason === 'leak')
    throw new LeakError(`The redaction self-check stopped run ${run.id}, so nothing of it is shown.`);
  return { ...manifest, report, outcome, resumed, hasLedger: existsSync(run.privateRedisPath) };
}
