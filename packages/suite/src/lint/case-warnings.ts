import { fieldOf, type Row } from '../dataset/row.ts';
import type { Place } from '../place.ts';
import type { Warnings } from '../problems.ts';
import {
  childOf,
  descendantsOf,
  itemsOf,
  type MapNode,
  type Node,
  type ScalarNode,
  scalarsOf,
} from '../yaml/node.ts';

const FIELD = /(?<!\$)\{\{\s*([A-Za-z_][\w. -]{0,60}?)\s*\??\s*\}\}/g;

/** Python's and JavaScript's ways to name a field. */
const SINGLE_BRACE_FIELD = /(?<!\{)\{([A-Za-z_]\w*)\}(?!\})/g;

/** Elsewhere, as in files and commands, braces are often some other program's. */
const PROSE_KEYS = ['prompt', 'system', 'history', 'simulated_user', 'checks'];

/** Bare numbers from which seconds are unlikely to be meant. */
const LIKELY_MILLISECONDS = new Map([
  ['max_duration', 1000],
  ['timeout', 5000],
  ['setup_timeout', 5000],
]);

/** How `import promptfoo` starts the `skip` of a test that lost a part. */
export const NOT_IMPORTED = 'not carried over from promptfoo';

/** Warns of what a case or a step says and evalq will not do. `row` is the first of its dataset, if it has one. */
export function warnOfCase(node: MapNode, row: Row | undefined, warnings: Warnings): void {
  for (const [key, { value }] of node.entries) {
    if (key === 'dataset' || key === 'steps') continue;
    for (const scalar of scalarsOf(value)) {
      const problem =
        unfilled(scalar, PROSE_KEYS.includes(key), row) ?? (key === 'prompt' && misspelt(scalar, row));
      if (problem) warnings.add(scalar, problem);
    }
  }
  for (const step of itemsOf(childOf(node, 'steps')))
    if (step.kind === 'map') warnOfCase(step, row, warnings);
  warnOfEnv(childOf(node, 'env'), warnings);
  for (const skip of scalarsOf(childOf(node, 'skip')).filter(({ typed }) => typed.startsWith(NOT_IMPORTED)))
    warnings.add(
      skip,
      'this imported case lost a part and is skipped, so a run can pass without it; finish it, and remove skip',
    );

  for (const holder of [node, ...descendantsOf(childOf(node, 'checks'))]) {
    for (const [key, least] of LIKELY_MILLISECONDS) {
      const value = childOf(holder, key);
      const isDuration = key !== 'timeout' || holder === node || childOf(holder, 'run');
      if (
        isDuration &&
        value?.kind === 'scalar' &&
        Number(value.typed) >= least &&
        Number(value.typed) % 3600 !== 0
      )
        warnings.add(value, `a bare ${key} is in seconds; if milliseconds are meant, write ${value.typed}ms`);
    }
  }
}

/** A spreadsheet often ends in a row of sums, which would become a case. */
export function warnOfTotals(dataset: Place, last: Row | undefined, warnings: Warnings): void {
  const label = last?.headerLine && Object.values(last.fields).find((cell) => cell !== '');
  if (/^(grand )?totals?:?$/i.test(String(label)))
    warnings.add(dataset, 'the last row looks like a row of totals, and is run as a case; remove it', last);
}

export function warnOfTarget(target: Node | undefined, warnings: Warnings): void {
  for (const system of scalarsOf(childOf(target, 'system'))) {
    if (namesIn(system, FIELD).length === 0) continue;
    warnings.add(
      system,
      "a target's system is sent as it is, with no {{ field }} filled in; put that part in the case's system",
    );
  }
  warnOfEnv(childOf(target, 'env'), warnings);
}

function warnOfEnv(env: Node | undefined, warnings: Warnings): void {
  for (const value of scalarsOf(env)) {
    if (value.included || !/\$\{[A-Za-z_]\w*\}|(^|[:/])\$[A-Z_]{2,}\b/.test(value.typed)) continue;
    warnings.add(
      value,
      'a $NAME in env is not expanded; write the value out, or pass it with --env NAME=value',
    );
  }
}

function unfilled(scalar: ScalarNode, isProse: boolean, row: Row | undefined): string | undefined {
  if (row && (!scalar.included || scalar.isTemplate)) return undefined;
  const names = namesIn(scalar, FIELD);
  if (row) {
    const isMeant = names.some((name) => isProse || fieldOf(row, name) !== undefined);
    return isMeant
      ? 'a {{ field }} in a !file is not filled in; write !template in place of !file'
      : undefined;
  }
  return names.length > 0 && (isProse || scalar.isTemplate)
    ? 'a {{ field }} is left as it is, because the case has no dataset; add one, as in dataset: {rows: [{field: value}]}'
    : undefined;
}

function misspelt(scalar: ScalarNode, row: Row | undefined): string | false {
  return (
    row !== undefined &&
    namesIn(scalar, FIELD).length === 0 &&
    namesIn(scalar, SINGLE_BRACE_FIELD).some((name) => fieldOf(row, name) !== undefined) &&
    'a field in single braces is not filled in; write {{ field }}'
  );
}

function namesIn({ typed }: ScalarNode, pattern: RegExp): string[] {
  return typed.includes('{') ? Array.from(typed.matchAll(pattern), ([, name = '']) => name) : [];
}
