import { posix } from 'node:path';
import { clip, isObject, quote } from '@evalq/core';
import { filledText } from '@evalq/core/fields';
import { z } from 'zod';
import { defineKind } from '../../kind.ts';
import { type CheckOutcome, fail } from '../../outcome.ts';
import { resultPaths, runVerifier, verifierKeys } from './run-verifier.ts';

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MAX_METRICS = 100;
const MAX_NAME_CHARS = 200;

const schema = z
  .strictObject({
    ...verifierKeys,
    file: resultPaths.describe(
      'Where the command leaves its reward. Of a list, the first that exists is read.',
    ),
    threshold: z.number().default(1).describe('The least reward that passes.'),
    key: filledText
      .optional()
      .describe('Of named numbers, the one that is the reward. Default: "reward", or else their mean.'),
  })
  .describe('A command leaves a number, or JSON of named numbers, in a file.');

export const reward = defineKind({
  schema,
  needs: 'workspace',
  subject: ({ run }) => run,
  grade: (spec, context) =>
    runVerifier(
      spec,
      {
        paths: spec.file,
        grade(files) {
          const rank = (path: string) =>
            spec.file.findIndex((named) => posix.normalize(named) === path) >>> 0;
          const [{ path, text } = { path: '', text: '' }] = files.sort((a, b) => rank(a.path) - rank(b.path));
          return gradeReward(text, path, spec);
        },
      },
      context,
    ),
});

function gradeReward(text: string, path: string, { threshold, key }: z.output<typeof schema>): CheckOutcome {
  const named = readNumbers(text.trim());
  if (!named) return fail(`${quote(path)} holds no number, and no JSON of named numbers: ${quote(text)}`);
  const metrics = Object.fromEntries(
    [...named].slice(0, MAX_METRICS).map(([name, number]) => [clip(name, MAX_NAME_CHARS), number]),
  );
  const mean = [...named.values()].reduce((sum, number) => sum + number, 0) / named.size;
  const value = key === undefined ? (named.get('reward') ?? Number(mean.toPrecision(15))) : named.get(key);
  if (value === undefined)
    return { ...fail(`${quote(path)} has no number named ${quote(key ?? '')}`), metrics };
  const passed = value >= threshold;
  const detail = passed ? `reward ${value}` : `reward ${value}, below ${threshold}`;
  return { passed, score: Math.min(1, Math.max(0, value)), detail, metrics };
}

function readNumbers(text: string): Map<string, number> | undefined {
  let parsed: unknown;
  try {
    parsed = NUMBER.test(text) ? { reward: Number(text) } : JSON.parse(text);
  } catch {
    return undefined;
  }
  const entries = isObject(parsed) ? Object.entries(parsed) : [];
  const numbers = entries.map(
    ([name, value]) => [name, typeof value === 'boolean' ? Number(value) : value] as const,
  );
  const isReadable = numbers.length > 0 && numbers.every(([, value]) => Number.isFinite(value));
  return isReadable ? new Map(numbers as [string, number][]) : undefined;
}
