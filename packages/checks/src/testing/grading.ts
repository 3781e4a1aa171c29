import { gradeChecks } from '../grade-checks.ts';
import { checkSchema } from '../schema.ts';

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

export const parse = (written) => [written].flat().map((check) => checkSchema.parse(check));

/** Grades checks as users write them, frozen to JSON as in a run. `evidence` may be just the answer. */
export function grade(written, evidence = {}, grading = {}) {
  return gradeChecks(JSON.parse(JSON.stringify(parse(written))), {
    evidence: evidenceOf(typeof evidence === 'string' ? { final: evidence } : evidence),
    env: {},
    missingPrograms: [],
    redact: false,
    signal: new AbortController().signal,
    openJudge: () => grading.judge,
    ...grading,
  });
}

/** `pass`, `fail`, or whose error it is. */
export const verdictOf = ({ status, error_source }) => error_source ?? status;

export const verdict = async (...args) => verdictOf(await grade(...args));

export const detail = async (...args) => (await grade(...args)).checks[0].detail;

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
