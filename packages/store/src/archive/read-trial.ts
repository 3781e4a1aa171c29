import { readdir } from 'node:fs/promises';
import type { Case } from '@evalq/core';
import { RecordSet, reportTrial, trialView } from '@evalq/report';
import { readRange } from '../content-log.ts';
import { readLines } from '../read/read-lines.ts';
import { readRecords } from '../read/read-records.ts';
import type { TrialIdentity } from '../read/run-reader.ts';
import type { StoredRun } from '../stored-run.ts';
import type { StoredTrial } from './archive.ts';
import { readSpec } from './read-run-head.ts';
import { fileOf, findCaseLines } from './run-files.ts';

export async function readTrial(
  run: StoredRun,
  { key, target, n }: TrialIdentity,
): Promise<StoredTrial | null> {
  const { spec } = await readSpec(run);
  const [definition] = await findCaseLines<Case>(run, 'manifest.json', key);
  const subject = spec.targets.find(({ name }) => name === target);
  if (!definition || !subject || n > definition.trials) return null;

  const records = new RecordSet();
  await readRecords(fileOf(run, 'records.jsonl'), (record) => records.add(record), { keyEnding: key });
  const record = records.get(key, target, n);
  if (!record) return {};
  const result = reportTrial(n, record, trialView({ ...spec, cases: [] }, definition, subject));
  return spec.redact ? { result } : { result, record };
}

/** Scans the index files. For one trial that is quicker than loading them, and holds nothing afterwards. */
export async function findContent(run: StoredRun, hash: string): Promise<Buffer> {
  const sought = Buffer.from(`${hash} `);
  for (const name of (await readdir(fileOf(run, 'evidence'))).filter((name) => name.endsWith('.index'))) {
    let entry: string[] | undefined;
    await readLines(fileOf(run, `evidence/${name}`), (line) => {
      if (line[0] !== sought[0] || !line.includes(sought)) return;
      entry = line.toString().split(' ');
      return 'stop';
    });
    const pack = `evidence/${name.replace(/index$/, 'pack')}`;
    if (entry) return readRange(fileOf(run, pack), Number(entry[1]), Number(entry[2]));
  }
  throw new Error(`${run.evidencePath} has lost ${hash}. Restore the directory from a backup.`);
}
