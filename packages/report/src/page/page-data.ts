import { caseKey, clip, isCounted, printable, tail } from '@evalq/core';
import { IMAGE_TYPES } from '@evalq/core/images';
import { isRunnable, isUnfinished } from '../build/verdict.ts';
import { groupBy } from '../group-by.ts';
import { checkDetail, conversationOf, imageNote, type Turn } from '../render/conversation.ts';
import { trialTally } from '../render/findings.ts';
import { checkFacts, trialError, trialFacts } from '../render/words.ts';
import type { CaseChange, CaseReport, CaseStatus, Report, TrialReport } from '../report.ts';

/** Characters of one message, and of all messages and check details in the page. */
const LONGEST_TEXT = 20_000;
const ALL_TEXT = 20_000_000;

export const MARKS = {
  p: { glyph: '✓', name: 'passed' },
  f: { glyph: '✗', name: 'failed' },
  e: { glyph: '!', name: "the candidate's error" },
  x: { glyph: '?', name: 'other error, not counted' },
  s: { glyph: '–', name: 'not run' },
};

export type Flag = 'failed' | 'flaky' | 'regressed' | 'fixed' | 'unfinished';

export interface GridCell {
  /** Its place in the report's cases, and so in the trial details. */
  index: number;
  status: CaseStatus;
  tally: string;
  /** A key of `MARKS` for each trial. */
  marks: string;
  flags: Flag[];
}

export interface GridRow {
  key: string;
  tags: string;
  description?: string;
  cells: GridCell[];
}

export interface GridData {
  targets: string[];
  marks: Record<string, { glyph: string; name: string }>;
  rows: GridRow[];
}

export interface TrialDetail {
  status: TrialReport['status'];
  facts: string;
  error?: string;
  checks: { passed: boolean; label: string; facts?: string; detail?: string }[];
  /** `url` is an index into the page's image URLs. */
  turns: (Omit<Turn, 'images'> & { images?: { note: string; url?: number }[] })[];
  note?: string;
}

export function gridData({ cases, targets, comparison }: Report): GridData {
  const among = (changes: CaseChange[] = []) => {
    const keys = new Set(changes.map(({ key, target }) => `${key}\n${target}`));
    return (result: CaseReport) => keys.has(`${caseKey(result)}\n${result.target}`);
  };
  const tests: [Flag, (result: CaseReport) => boolean][] = [
    ['failed', ({ status }) => status === 'fail' || status === 'error'],
    ['flaky', ({ flaky }) => flaky],
    ['regressed', among(comparison?.regressions)],
    ['fixed', among(comparison?.fixes)],
    ['unfinished', isUnfinished],
  ];
  const byCase = groupBy(cases.entries(), ([, result]) => caseKey(result));
  const rows = [...byCase].map(([key, results]) => ({
    key,
    tags: results[0][1].tags?.join(' ') ?? '',
    description: results[0][1].description,
    cells: results.map(([index, result]) => ({
      index,
      status: result.status,
      tally: isRunnable(result) ? trialTally(result) : (result.skip_reason ?? 'by its own skip:'),
      marks: result.trials.map(markOf).join(''),
      flags: tests.filter(([, holds]) => holds(result)).map(([flag]) => flag),
    })),
  }));
  return { targets: targets.map(({ name }) => name), marks: MARKS, rows };
}

function markOf(trial: TrialReport): keyof typeof MARKS {
  if (trial.status === 'error') return isCounted(trial) ? 'e' : 'x';
  return ({ pass: 'p', fail: 'f', skipped: 's' } as const)[trial.status];
}

/**
 * For each case, its trials: the JSON of a `TrialDetail[][]`, written a trial at a time to keep a large run small.
 * Where the run's text outgrows a page, trials that did not pass keep theirs. Each distinct image goes into `imageUrls`.
 */
export function trialDetails({ cases, redacted }: Report, imageUrls = new Map<string, number>()): string {
  let room = ALL_TEXT;
  const fitted = (text: string) => {
    const half = LONGEST_TEXT / 2;
    const shown = text.length > LONGEST_TEXT ? `${clip(text, half)}\n${tail(text, half)}` : text;
    // The constant stands for the JSON around each text.
    room -= shown.length + 50;
    return printable(shown);
  };
  const imageOf = (image: NonNullable<Turn['images']>[number]) => {
    const note = printable(imageNote(image));
    if (!image.data || !IMAGE_TYPES.includes(image.media_type)) return { note };
    const url = `data:${image.media_type};base64,${image.data}`;
    if (!imageUrls.has(url)) imageUrls.set(url, imageUrls.size);
    return { note, url: imageUrls.get(url) };
  };
  const detailOf = (trial: TrialReport): TrialDetail => {
    const fits = room > 0;
    const omitted = fits
      ? undefined
      : 'The page is full, so this transcript is left out. See it with evalq show.';
    return {
      status: trial.status,
      facts: trialFacts(trial),
      error:
        trial.status === 'error' ? fitted(clip(trialError(trial), fits ? LONGEST_TEXT : 200)) : undefined,
      checks: trial.checks.map((check) => ({
        passed: check.passed,
        label: printable(check.label),
        facts: checkFacts(check) || undefined,
        detail: (fits && fitted(checkDetail(check))) || undefined,
      })),
      turns: (fits ? conversationOf(trial) : []).map(({ role, heading, args, text, images }) => ({
        role,
        heading: fitted(heading),
        args: args && fitted(args),
        text: fitted(text),
        images: images?.map(imageOf),
      })),
      note: redacted ? 'This run is redacted, so it has no transcripts.' : omitted,
    };
  };
  const troubled = cases.flatMap(({ trials }) => trials.filter(({ status }) => status !== 'pass'));
  const jsonOf = (trial: TrialReport) => JSON.stringify(detailOf(trial));
  const first = new Map(troubled.map((trial) => [trial, jsonOf(trial)]));
  return `[${cases.map(({ trials }) => `[${trials.map((trial) => first.get(trial) ?? jsonOf(trial))}]`)}]`;
}
