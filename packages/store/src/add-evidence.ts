import {
  type Evidence,
  excerpt,
  FINAL_EXCERPT_CHARS,
  type Image,
  type TrialRecord,
  transcriptOf,
} from '@evalq/core';
import { imageBytes } from '@evalq/core/images';
import type { DetailedRecord } from '@evalq/report';
import { excerptTranscript } from './excerpt-transcript.ts';
import { readDetails } from './run-reader.ts';
import type { RunSource } from './run-source.ts';

// A record is small. These fill in from the evidence what one kind of output shows, within a bound for the whole
// run. Trials that did not pass come first, since those are the ones that people read.

const REPORT_FINAL_CHARS = 32_000;
const ALL_FINALS_CHARS = 16_000_000;

/** A little more than a page holds, so that it is the page which says that it is full. */
const ALL_TRANSCRIPTS_CHARS = 21_000_000;

/** Of a diff, and of each log. */
const PAGE_FILE_CHARS = 32_000;

/** The base64 of all the distinct images in a page. */
const PAGE_IMAGE_CHARS = 8_000_000;

export function hasLongAnswer({ final = '' }: TrialRecord): boolean {
  return final.length > FINAL_EXCERPT_CHARS;
}

/** For a report's `final`. A run whose evidence is damaged still has a report, with the records' excerpts. */
export async function addLongAnswers(source: RunSource, records: Iterable<TrialRecord>): Promise<void> {
  const cut = [...records].filter(hasLongAnswer);
  let room = ALL_FINALS_CHARS;
  try {
    for await (const { record, evidence } of readDetails(source, failuresFirst(cut))) {
      if (evidence) record.final = structuredClone(excerpt(evidence.final, REPORT_FINAL_CHARS));
      room -= record.final?.length ?? 0;
      if (room <= 0) return;
    }
  } catch {}
}

/** For `show`, which prints everything, or with `excerpts` for the page. */
export async function addTranscripts(
  source: RunSource,
  records: Iterable<TrialRecord>,
  { excerpts }: { excerpts: boolean },
): Promise<void> {
  let room = excerpts ? ALL_TRANSCRIPTS_CHARS : Number.POSITIVE_INFINITY;
  const show = imageKeeper(excerpts ? PAGE_IMAGE_CHARS : Number.POSITIVE_INFINITY);
  for await (const { record, evidence, outputs } of readDetails(source, failuresFirst([...records]))) {
    if (!evidence) continue;
    const whole = { final: evidence.final, transcript: transcriptOf(evidence.messages) };
    const checks = record.checks.map((check, index) => ({ ...check, output: outputs[index] }));
    const { final, transcript } = excerpts ? excerptTranscript(whole) : whole;
    const details = {
      final,
      transcript: transcript.map(({ images, ...entry }) => entry),
      checks,
      ...filesOf(evidence, excerpts ? PAGE_FILE_CHARS : Number.POSITIVE_INFINITY),
    } satisfies Partial<DetailedRecord>;
    // An excerpt is a view into its string, and would keep all of that in memory.
    const kept = excerpts ? structuredClone(details) : details;
    const withImages = kept.transcript.map((entry, index) => {
      const images = transcript[index]?.images?.map(show);
      return images ? { ...entry, images } : entry;
    });
    Object.assign(record, kept, { transcript: withImages });
    if (excerpts) room -= JSON.stringify([details.transcript, outputs, details.diff, details.logs]).length;
    if (room <= 0) return;
  }
}

/** Holds the data of each distinct image once, for all its trials, until `room` is used up. */
function imageKeeper(room: number) {
  const kept = new Map<string, string>();
  return (image: Image) => {
    const { media_type, data } = image;
    if (!kept.has(data) && data.length <= room) {
      kept.set(data, data);
      room -= data.length;
    }
    return { media_type, bytes: imageBytes(image), data: kept.get(data) };
  };
}

function filesOf({ diff, artifacts, logs }: Evidence, limit: number) {
  return {
    diff: diff && { ...diff, patch: excerpt(diff.patch, limit) },
    artifacts: artifacts && {
      files: artifacts.files.map(({ path, content, encoding }) => ({
        path,
        bytes: Buffer.byteLength(content, encoding),
      })),
      omitted: artifacts.omitted,
    },
    logs: logs && Object.fromEntries(Object.entries(logs).map(([name, log]) => [name, excerpt(log, limit)])),
  };
}

function failuresFirst(records: TrialRecord[]): TrialRecord[] {
  const passed = ({ status }: TrialRecord) => Number(status === 'pass');
  return records.sort((a, b) => passed(a) - passed(b));
}
