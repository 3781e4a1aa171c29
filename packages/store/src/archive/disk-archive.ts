import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Case, type TrialRecord, UsageError } from '@evalq/core';
import type { CaseReport, Report } from '@evalq/report';
import { readRecords } from '../read/read-records.ts';
import { DiskSource } from '../read/run-source.ts';
import { StoredRun } from '../stored-run.ts';
import type { Archive, FoundCase } from './archive.ts';
import { listRuns } from './list-runs.ts';
import { readRunHead, readSpec, stampOf } from './read-run-head.ts';
import { findContent, readTrial } from './read-trial.ts';
import { fileOf, findCaseLines, PAGE_BYTES, readCases, unlinked } from './run-files.ts';
import { searchAnswers } from './search-answers.ts';

/** A baseline's figures are one JSON value, which takes several times its size to parse. */
const LARGEST_BASELINE_MB = 25;

const FILES_AT_ONCE = 10;

export function diskArchive(dataDir: string): Archive {
  const open = (id: string) => {
    const run = new StoredRun(dataDir, id);
    if (!run.exists) throw run.missing();
    return run;
  };
  return {
    list: ({ known, going }) => listRuns(dataDir, known, going),
    async stamp({ run: id }) {
      const run = new StoredRun(dataDir, id);
      return run.exists ? stampOf(run) : null;
    },
    head: async ({ run }) => readRunHead(open(run)),
    results: async ({ run, from }) => readCases(open(run), 'report.json', from, withoutAnswers),
    definitions: async ({ run, from }) => readCases(open(run), 'manifest.json', from, outlineOf),
    async records({ run, from }) {
      const items: TrialRecord[] = [];
      const take = (record: TrialRecord) => items.push(Object.assign(record, NO_TEXT));
      const path = fileOf(open(run), 'records.jsonl');
      return { items, next: await readRecords(path, take, { from, maxBytes: PAGE_BYTES }) };
    },
    async search({ run, file, word, from }) {
      const name = file === 'report.json' ? file : 'records.jsonl';
      return searchAnswers(fileOf(open(run), name), word, from);
    },
    async findCase({ key, runs, limit }) {
      const search = async (run: string) => {
        const stored = new StoredRun(dataDir, run);
        const results = await findCaseLines<CaseReport>(stored, 'report.json', key).catch(() => []);
        return results.length > 0 ? [{ run, results: results.map(withoutAnswers) }] : [];
      };
      const found: FoundCase[] = [];
      for (let at = 0; at < runs.length && found.length < limit; at += FILES_AT_ONCE)
        found.push(...(await Promise.all(runs.slice(at, at + FILES_AT_ONCE).map(search))).flat());
      return found.slice(0, limit);
    },
    trial: async ({ run, ...trial }) => readTrial(open(run), trial),
    async contents({ run: id, hashes }) {
      const run = open(id);
      fileOf(run, 'records.jsonl');
      const source = new DiskSource(run, { read: (hash) => findContent(run, hash) });
      return (await source.contents(hashes)).map((bytes) => bytes.toString('base64'));
    },
    baseline: async ({ run }) => readBaseline(open(run)),
  };
}

const NO_TEXT = { final: undefined, contents: undefined };

function withoutAnswers(result: CaseReport): CaseReport {
  for (const trial of result.trials) trial.final = undefined;
  return result;
}

function outlineOf(definition: Case): Case {
  const large = { history: undefined, files: undefined, grade_files: undefined, solution: undefined };
  return Object.assign(definition, large, { prompt: [], system: undefined, row: undefined });
}

async function readBaseline(run: StoredRun): Promise<Report | null> {
  const { baseline } = (await readSpec(run)).spec;
  const path = baseline === undefined ? run.path('baseline.json') : run.blobPath(baseline);
  if (!existsSync(path)) return null;
  const checked = baseline === undefined ? fileOf(run, 'baseline.json') : unlinked(dirname(path), path);
  if ((await stat(checked)).size > LARGEST_BASELINE_MB * 1e6)
    throw new UsageError(
      `The baseline of run ${run.id} is over ${LARGEST_BASELINE_MB} MB. To see it, copy its run into the data directory.`,
    );
  const stored = JSON.parse(await readFile(checked, 'utf8'));
  return baseline === undefined ? stored.report : stored;
}
