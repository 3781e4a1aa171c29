import { z } from 'zod';
import type { Row } from '../dataset/row.ts';
import type { Problems } from '../problems.ts';
import { TemplateError } from '../template/compile-template.ts';
import { compileValue, DROPPED, fill, type Scope } from './compile-value.ts';
import { describeIssues } from './describe-issues.ts';
import { type Node, placeOf } from './node.ts';

/** Gives a node's parsed value for a row: undefined where it reported a problem, null where `when` dropped it. */
export type Reader<T> = (row?: Row) => T | undefined | null;

export interface ReaderOptions extends Partial<Pick<Scope, 'templated' | 'mustBeFilled'>> {
  problems: Problems;
  /** The key that the node stands under. */
  label?: string;
}

/** What does not depend on the row is parsed once, and every row's case shares the result. */
export function readerOf<T>(node: Node, schema: z.ZodType<T>, options: ReaderOptions): Reader<T> {
  const { problems, label, templated = false, mustBeFilled } = options;
  let valid = true;
  const report: Scope['report'] = (place, message) => {
    valid = false;
    problems.add(place, message);
  };
  const compiled = compileValue(node, schema, {
    report,
    templated,
    mustBeFilled,
    warnings: problems.warnings,
  });
  if (!valid) return () => undefined;

  function parse(value: unknown, row?: Row): T | undefined {
    const result = z.safeParse(schema, value);
    if (result.success) return result.data;
    for (const { path, message } of describeIssues(result.error.issues, value, label)) {
      problems.add(placeOf(node, path), message, row);
    }
    return undefined;
  }

  let last: { value: unknown; parsed: T | undefined } | undefined;
  return (row) => {
    try {
      const value = fill(compiled, row);
      if (value === DROPPED) return null;
      if (!last || last.value !== value)
        last = { value, parsed: parse(value, value === compiled ? undefined : row) };
      return last.parsed;
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      problems.add(error.place, error.message, row);
      return undefined;
    }
  };
}

export function readNode<T>(node: Node, schema: z.ZodType<T>, options: ReaderOptions): T | undefined {
  return readerOf(node, schema, options)() ?? undefined;
}
