import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gradeChecks } from '@evalq/checks';
import { loadSuites } from '@evalq/suite';
import { ROOT } from './scene.ts';

export const dataFile = (name) => join(process.env.EVALQ_TEST_DATA, name);

export const jsonLines = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** The cases of a shipped suite over a dataset, as a worker gets them: through JSON. */
export async function casesOf(suite, dataset) {
  const { suites } = await loadSuites([join(ROOT, 'suites', suite)], ROOT, { dataset });
  return JSON.parse(JSON.stringify(suites[0].cases));
}

/** Grades an answer, or tool calls, by a case's checks in this process. */
export async function statusOf({ checks }, { final = '', toolCalls = [] }) {
  const evidence = { final, toolCalls, transcript: [], givenCalls: [], cost: 0, turns: 1, durationMs: 1 };
  const signal = new AbortController().signal;
  return (await gradeChecks(checks, { evidence, env: {}, missingPrograms: [], redact: false, signal }))
    .status;
}
