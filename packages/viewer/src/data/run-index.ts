import { caseKey, clip, excerpt, isCounted, plural, someOf } from '@evalq/core';
import type { CaseReport, Report, TrialReport } from '@evalq/report';
import { caseCost } from '@evalq/report/numbers';
import { causesOf } from '@evalq/report/rates/failure-causes';
import { ratedChecksOf } from '@evalq/report/rates/rated-checks';
import { type CaveatCase, caveats } from '@evalq/report/render/caveats';
import { trialError } from '@evalq/report/render/words';
import { markOf } from './marks.ts';
import type { CaseRow, Cause, Cell, RunOverview, RunState } from './source.ts';

/** All that the lists of a run are made from. It is plain JSON, of a few hundred bytes a case. */
export interface RunIndex {
  overview: RunOverview;
  rows: IndexedRow[];
  causes: IndexedCause[];
}

export interface IndexedRow extends CaseRow {
  cells: IndexedCell[];
}

export interface IndexedCell extends Cell {
  /** With the judge and the simulated user, where that is more than `cost_usd`. */
  whole_cost_usd?: number | null;
  /** Places in the index's `causes`. */
  causes?: number[];
  /** What a search looks at, in lower case. */
  text?: string;
}

export interface IndexedCause extends Pick<Cause, 'name' | 'counted'> {
  targets: (Pick<Cause, 'trials' | 'examples'> & { name: string })[];
}

export interface IndexOptions {
  state?: RunState;
  baseline?: string;
  /** The characters of answers and errors to keep for searching, over all trials. */
  searchChars?: number;
}

const SEARCH_CHARS = 16_000_000;
const EXAMPLES = 3;
const EXAMPLE_CHARS = 400;

/** Of checks, and of tags, for each target. */
const MOST_RATES = 200;

/** `cases` is read once, so it need never be held whole. */
export function indexRun(
  { cases, ...head }: Omit<Report, 'cases'> & { cases: Iterable<CaseReport> },
  options?: IndexOptions,
): RunIndex {
  const indexer = new RunIndexer(head, options);
  for (const result of cases) indexer.add(result);
  return indexer.finish();
}

export class RunIndexer {
  private readonly rows = new Map<string, IndexedRow>();
  private readonly causes: IndexedCause[] = [];
  private readonly causePlaces = new Map<string, number>();
  private readonly changes = new Map<string, Cell['change']>();
  private readonly caveatCases: CaveatCase[] = [];
  private readonly kindsSeen = new Set<string>();
  private readonly charsPerTrial: number;
  private isTextCut = false;

  constructor(
    private readonly head: Omit<Report, 'cases'>,
    private readonly options: IndexOptions = {},
  ) {
    const { regressions = [], fixes = [] } = head.comparison ?? {};
    for (const { key, target } of regressions) this.changes.set(`${key}\n${target}`, 'regressed');
    for (const { key, target } of fixes) this.changes.set(`${key}\n${target}`, 'fixed');
    this.charsPerTrial = Math.floor((options.searchChars ?? SEARCH_CHARS) / (head.summary.trials || 1));
  }

  add(result: CaseReport): IndexedCell {
    const key = caseKey(result);
    const cell = cellOf(result);
    cell.change = this.changes.get(`${key}\n${result.target}`);
    cell.causes = this.addCauses(key, result, result.trials);
    cell.text = this.searchText(result.trials);
    const row = this.rows.get(key);
    if (row) row.cells.push(cell);
    else this.rows.set(key, rowOf(result, [cell]));
    this.addNotable(result, result.trials);
    return cell;
  }

  /**
   * For a run that is going. `result` is the case of `cell`, in which `trial` has taken the place of `replaced`.
   * It mends the causes and notices; `cellOf` gives the rest of the cell.
   */
  replaceTrial(cell: IndexedCell, result: CaseReport, trial: TrialReport, replaced: TrialReport): void {
    const key = caseKey(result);
    const causesOfTrial = (one: TrialReport) =>
      explain(one, result).flatMap(([identity]) => this.causePlaces.get(identity) ?? []);
    for (const place of causesOfTrial(replaced)) {
      const tally = tallyOf(this.causes[place] as IndexedCause, result.target);
      tally.trials--;
      tally.examples = tally.examples.filter((example) => example.key !== key || example.n !== trial.n);
      cell.causes = [...new Set(result.trials.filter(({ n }) => n !== trial.n).flatMap(causesOfTrial))];
    }
    cell.causes = this.addCauses(key, result, [trial], cell.causes);
    this.addNotable(result, [trial]);
  }

  private addNotable({ suite, id, target }: CaseReport, trials: readonly TrialReport[]): void {
    const notable = trials.filter((trial) => this.isNotable(trial, target));
    if (notable.length > 0) this.caveatCases.push({ suite, id, target, trials: notable.map(caveatFields) });
  }

  /** Caveats count some kinds of trial, and of the others ask only whether there is one. */
  private isNotable(trial: TrialReport, target: string): boolean {
    const kind = [target, trial.self_reported, trial.lacks_context, trial.checks.length > 0].join('\n');
    const isFirst = !this.kindsSeen.has(kind);
    this.kindsSeen.add(kind);
    return isFirst || Boolean(trial.grading_exposed || trial.unwritable_workdir);
  }

  /** May be called again, with a later head, as a run goes on. */
  finish(latest = this.head, given = this.options.state): RunIndex {
    const { comparison, ...head } = latest;
    const state = given ?? (head.unfinished ? 'interrupted' : 'finished');
    const targets = head.targets.map((target) => ({
      ...target,
      checks: mainRates(target.checks),
      tags: mainRates(target.tags),
    }));
    const overview: RunOverview = {
      ...head,
      targets,
      state,
      baseline: this.options.baseline,
      comparison: comparison && {
        baseline_run_id: comparison.baseline_run_id,
        baseline_target: comparison.baseline_target,
        targets: comparison.targets,
        added: someOf(comparison.added, 20),
        removed: someOf(comparison.removed, 20),
      },
      case_count: this.rows.size,
      notices: this.notices(latest, state),
      rates_left_out: rateCount(head.targets) - rateCount(targets),
      searched_chars: this.isTextCut ? this.charsPerTrial : undefined,
    };
    return { overview, rows: [...this.rows.values()], causes: this.causes };
  }

  private notices(head: Omit<Report, 'cases'>, state: RunState): string[] {
    // In a run that is going, trials without a result are no cause for a warning.
    const going = state === 'running' && {
      unfinished: undefined,
      summary: { ...head.summary, planned_trials: head.summary.counted_trials },
    };
    const outages = this.causes
      .filter(({ counted }) => !counted)
      .map(({ name, targets }) => ({ name, trials: targets.reduce((sum, { trials }) => sum + trials, 0) }))
      .filter(({ trials }) => trials > 0)
      .sort((a, b) => b.trials - a.trials);
    return [
      ...caveats({ ...head, ...going, cases: this.caveatCases }),
      ...outages.slice(0, 3).map(({ name, trials }) => `${plural(trials, 'trial')}: ${name}`),
      ...(head.gate?.warnings ?? []),
    ];
  }

  private searchText(trials: readonly TrialReport[]): string | undefined {
    if (this.charsPerTrial === 0) return undefined;
    const texts = trials.map(({ final, error, checks }) => {
      const details = checks.map(({ passed, detail }) => !passed && detail);
      const text = [final, error, ...details].filter(Boolean).join('\n');
      this.isTextCut ||= text.length > this.charsPerTrial;
      return excerpt(text, this.charsPerTrial);
    });
    return [...new Set(texts)].join('\n').toLowerCase() || undefined;
  }

  /** Counts the causes of `trials`, and gives them together with `places`, those of the case's other trials. */
  private addCauses(key: string, result: CaseReport, trials: readonly TrialReport[], places: number[] = []) {
    for (const trial of trials) {
      for (const [identity, name, detail] of explain(trial, result)) {
        const place = this.causePlaces.get(identity) ?? this.causes.length;
        this.causePlaces.set(identity, place);
        const cause = this.causes[place] ?? { name, counted: isCounted(trial), targets: [] };
        this.causes[place] = cause;
        const tally = tallyOf(cause, result.target);
        tally.trials++;
        if (places.includes(place)) continue;
        places.push(place);
        if (tally.examples.length >= EXAMPLES) continue;
        const example = detail && structuredClone(clip(detail, EXAMPLE_CHARS));
        tally.examples.push({ key, target: result.target, n: trial.n, detail: example });
      }
    }
    return places.length > 0 ? [...places] : undefined;
  }
}

export function rowOf(
  { suite, id, description, tags, group, fingerprint }: CaseReport,
  cells: IndexedCell[],
): IndexedRow {
  return {
    key: caseKey({ suite, id }),
    description,
    tags: tags?.length ? tags : undefined,
    group,
    fingerprint,
    cells,
  };
}

export function cellOf(result: CaseReport): IndexedCell {
  const whole = caseCost(result);
  return {
    target: result.target,
    status: result.status,
    marks: result.trials.map(markOf).join(''),
    score: result.mean_score,
    cost_usd: result.cost_usd,
    whole_cost_usd: whole === result.cost_usd ? undefined : whole,
    skip_reason: result.skip_reason,
    // Set here, so that every cell has one compact shape.
    change: undefined,
    causes: undefined,
    text: undefined,
  };
}

/** For each cause of a trial's failure: what makes two of them the same, its name, and this trial's detail. */
function explain(trial: TrialReport, result: CaseReport): [string, string, string | undefined][] {
  if (trial.status === 'pass' || trial.status === 'skipped') return [];
  if (!isCounted(trial)) {
    const name = clip(trialError(trial).split('\n', 1)[0] ?? '', 300);
    // An HTTP status tells two outages apart; other numbers are times, sizes and ids.
    return [[name.replace(/(?<!HTTP \d*)\d+/g, '0'), name, trial.error]];
  }
  const rated = ratedChecksOf(result);
  return [...causesOf(trial, rated)].map(([identity, name]) => {
    const check = trial.checks.find((own, index) => !own.passed && (rated[index] ?? own).label === name);
    return [identity, name, check?.detail ?? trial.error];
  });
}

function caveatFields(trial: TrialReport): CaveatCase['trials'][number] {
  const { grading_exposed, unwritable_workdir, self_reported, lacks_context, checks } = trial;
  return { grading_exposed, unwritable_workdir, self_reported, lacks_context, checks: checks.slice(0, 1) };
}

function tallyOf({ targets }: IndexedCause, name: string): IndexedCause['targets'][number] {
  const found = targets.find((target) => target.name === name);
  if (found) return found;
  const tally = { name, trials: 0, examples: [] };
  targets.push(tally);
  return tally;
}

/** Those with the most cases, in their own order. */
function mainRates<Rate extends { cases: number }>(rates: Rate[] = []): Rate[] {
  const kept = new Set(rates.toSorted((a, b) => b.cases - a.cases).slice(0, MOST_RATES));
  return rates.filter((rate) => kept.has(rate));
}

function rateCount(targets: Report['targets']): number {
  return targets.reduce((sum, { checks = [], tags = [] }) => sum + checks.length + tags.length, 0);
}
