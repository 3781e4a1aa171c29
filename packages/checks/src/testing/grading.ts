import { processEngine } from '@evalq/sandbox/process';
import { open, sh } from '@evalq/sandbox/testing/harness';
import { expect } from 'vitest';
import { gradeChecks } from '../grade-checks.ts';
import { checkSchema } from '../schema.ts';
import { surveyPrograms } from '../survey-programs.ts';

export const evidenceOf = (fields = {}) => ({
  final: '',
  transcript: [],
  toolCalls: [],
  givenCalls: [],
  cost: 0,
  turns: 1,
  durationMs: 1,
  ...fields,
});

const parse = (written) => [written].flat().map((check) => checkSchema.parse(check));

/** Grades checks as users write them, frozen to JSON as in a run. `evidence` may be just the answer. */
export function grade(written, evidence = {}, grading = {}) {
  return gradeChecks(JSON.parse(JSON.stringify(parse(written))), {
    evidence: evidenceOf(typeof evidence === 'string' ? { final: evidence } : evidence),
    env: {},
    missingPrograms: [],
    redact: false,
    signal: new AbortController().signal,
    ...grading,
  });
}

/** `pass`, `fail`, or whose error it is. */
export const verdictOf = ({ status, error_source }) => error_source ?? status;

export const verdict = async (...args) => verdictOf(await grade(...args));

export const detail = async (...args) => (await grade(...args)).checks[0].detail;

/** Grades a workspace in which the shell lines `setup`, and then `candidate`, have run. */
export async function gradeAfter(candidate, written, options = {}) {
  const { setup, final = '', env = {}, engine = processEngine(), image } = options;
  const sandbox = await open(engine, { image });
  const play = async (line) => expect(await sh(sandbox, line)).toMatchObject({ exitCode: 0 });
  if (setup) await play(setup);
  const missingPrograms = await surveyPrograms(parse(written), sandbox, env);
  await play(candidate);
  await sandbox.killProcesses();
  return grade(written, final, { sandbox, env, missingPrograms });
}

export const verdictAfter = async (...args) => verdictOf(await gradeAfter(...args));

/** A scripted judge that gives these replies in turn, the last one for ever. An Error is thrown. */
export function scriptedJudge(...replies) {
  const requests = [];
  return {
    requests,
    async complete(request) {
      const reply = replies[requests.push(request) - 1] ?? replies.at(-1);
      if (reply instanceof Error) throw reply;
      const text =
        typeof reply === 'number' ? JSON.stringify({ reasoning: `Worth ${reply}.`, score: reply }) : reply;
      return { message: { text: reply.text ?? text }, cutShort: reply.cutShort };
    },
  };
}
