import { caseKey, messageOf, UsageError } from '@evalq/core';
import { z } from 'zod';
import { REPORT_SCHEMA, type Report } from '../report.ts';
import { reportSchema } from '../schema.ts';
import { fromPlainReport, plainReport } from './plain-report.ts';

const heading = z.object({ schema: z.int().min(1), generator: z.unknown().optional() });

/** Reads a report of evalq or of `chatcli eval`. */
export function parseReport(text: string, fileName: string): Report {
  const refuse = (cause: string) =>
    new UsageError(`${fileName} is not a readable report: ${cause}. Use a file written by --out.`);
  const read = <Shape extends z.ZodType>(shape: Shape, value: unknown) => {
    const parsed = shape.safeParse(value);
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    throw refuse(`${z.core.toDotPath(issue?.path ?? []) || 'its top level'}: ${issue?.message}`);
  };

  const json = parseJson(text, refuse);
  const { schema, generator } = read(heading, json);
  if (schema > REPORT_SCHEMA) {
    throw new UsageError(
      `${fileName} has report schema ${schema}, and this evalq reads schema ${REPORT_SCHEMA}. Upgrade evalq to read it.`,
    );
  }
  const report = generator === 'evalq' ? read(reportSchema, json) : fromPlainReport(read(plainReport, json));
  const flaw = flawOf(report);
  if (flaw) throw refuse(flaw);
  return report;
}

function parseJson(text: string, refuse: (cause: string) => UsageError): unknown {
  if (text.trim() === '') throw refuse('it is empty');
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, which may hold what a redacted run must not print.
    const position = /position \d+/.exec(messageOf(error))?.[0];
    throw refuse(`it is not valid JSON${position ? ` (at ${position})` : ''}`);
  }
}

/** The gate would silently miss a case that is listed twice, or under an unknown target. */
function flawOf({ cases, targets }: Report): string | undefined {
  const seen = new Map(targets.map(({ name }) => [name, new Set<string>()]));
  for (const result of cases) {
    const [key, keys] = [caseKey(result), seen.get(result.target)];
    if (!keys) return `case ${key} belongs to "${result.target}", which is not one of its targets`;
    if (keys.has(key)) return `case ${key} is in it twice for "${result.target}"`;
    keys.add(key);
  }
  return cases.length === 0 ? 'it has no cases' : undefined;
}
