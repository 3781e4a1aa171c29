import { formatCount } from '@evalq/core';
import { errorAt, type Place } from '../place.ts';
import type { Node } from '../yaml/node.ts';
import { NotCarriedOver } from './notes.ts';
import type { Test } from './read-tests.ts';
import { CODE_FILE, dataOf, type Source } from './source.ts';
import type { Vars } from './templates/nunjucks.ts';

const MEDIA_FILE =
  /\.(pdf|jpe?g|png|gif|bmp|webp|svg|tiff?|avif|hei[cf]|ico|mp[34]|m4a|wav|ogg|flac|webm|mov)$/i;

/** Each may become a case, and more would not fit in a suite's file. */
const MAX_ROWS = 10_000;

/** How often promptfoo goes over the vars to fill in one `{{ name }}` of each. */
const PASSES = 5;

/** A row for each combination of the test's list-valued vars. `taken` rows of other tests count toward the limit. */
export function expandVars(test: Test, taken: number, source: Source): Vars[] {
  const expands = dataOf(test.options.get('disableVarExpansion')) !== true;
  let rows: Vars[] = [{}];
  for (const [name, node] of test.vars) {
    const values = source.notes.attempt(node, () => valuesOf(node, expands, source), test.losses) ?? [
      dataOf(node),
    ];
    checkRows(taken + rows.length * values.length, test.place);
    rows = rows.flatMap((row) => values.map((value) => ({ ...row, [name]: value })));
  }
  checkRows(taken + rows.length, test.place);
  return rows.map(withReferencesFilled);
}

function checkRows(count: number, at: Place): void {
  if (count <= MAX_ROWS) return;
  throw errorAt(
    at,
    `there are more than the limit of ${formatCount(MAX_ROWS)} tests; import a few, then give the suite the whole table as its dataset`,
  );
}

function valuesOf(node: Node, expands: boolean, source: Source): unknown[] {
  const written = dataOf(node);
  const isChoice = expands && Array.isArray(written) && typeof written[0] === 'string';
  return (isChoice ? written : [written]).flatMap((value: unknown) => {
    if (typeof value !== 'string') return [value];
    if (!/^(file:\/\/|package:)/.test(value)) return value.replace(/\n$/, '');
    if (value.startsWith('package:') || CODE_FILE.test(value) || MEDIA_FILE.test(value))
      throw new NotCarriedOver(`the var ${value}, which is not a text file`);
    return source
      .glob(value, node)
      .map((file) =>
        /\.ya?ml$/.test(file.path) ? JSON.stringify(dataOf(source.data(file))) : source.text(file).trim(),
      );
  });
}

function withReferencesFilled(row: Vars): Vars {
  const vars = { ...row };
  const fill = (whole: string, name: string) => (vars[name] === undefined ? whole : String(vars[name]));
  for (let pass = 0; pass < PASSES; pass++) {
    for (const [name, value] of Object.entries(vars))
      if (typeof value === 'string') vars[name] = value.replace(/\{\{\s*(\w+)\s*\}\}/, fill);
  }
  return vars;
}
