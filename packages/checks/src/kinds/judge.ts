import { clip, TrialFault } from '@evalq/core';
import { filledText, text } from '@evalq/core/fields';
import type { Model, ModelRequest } from '@evalq/models';
import { z } from 'zod';
import { gradingRequest } from '../judge/grading-request.ts';
import { judgedBlocks } from '../judge/judged-blocks.ts';
import { readVerdict, type Sample } from '../judge/read-verdict.ts';
import { defineKind } from '../kind.ts';
import { type Outcome, undecided } from '../outcome.ts';

const schema = z
  .strictObject({
    rubric: filledText.describe('What the judge grades.'),
    reference: text.optional().describe('A correct answer, shown to the judge.'),
    threshold: z.number().gt(0).max(1).default(0.7).describe('The score that passes, above 0 and up to 1.'),
    samples: z.int().min(1).max(25).default(1).describe('How often the judge is asked. The median counts.'),
  })
  .describe('A model scores the conversation against a rubric.');

export type JudgeSpec = z.output<typeof schema>;

export const judge = defineKind({
  schema,
  needs: 'judge',
  subject: ({ rubric }) => rubric,
  async grade(spec, { judge: model, evidence, signal }) {
    if (!model)
      return undecided('judge', 'this target has no model to judge it; name one with --judge-model');
    const { blocks, abridged } = judgedBlocks(evidence);
    const request = gradingRequest(spec, blocks);
    const judged = blocks.map((block) => block.text).join('\n');
    const samples: Sample[] = [];
    while (samples.length < spec.samples) samples.push(await ask(model, request, judged, signal));
    return decide(samples, spec.threshold, abridged);
  },
});

async function ask(
  model: Model,
  request: ModelRequest,
  judged: string,
  signal: AbortSignal,
): Promise<Sample> {
  try {
    const { message, cutShort } = await model.complete(request, signal);
    if (cutShort)
      return { failure: `the reply was ${cutShort === 'filtered' ? 'filtered' : 'cut at the output limit'}` };
    return readVerdict(message.text, judged);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof TrialFault && error.source !== 'harness') return { failure: error.message };
    throw error;
  }
}

function decide(samples: readonly Sample[], threshold: number, abridged: boolean): Outcome {
  const verdicts = samples.filter((sample) => 'score' in sample);
  const failures = samples.filter((sample) => 'failure' in sample);
  const medianWith = (failed: number) =>
    median(samples.map((sample) => ('score' in sample ? sample.score : failed)));
  const score = medianWith(0);
  const passed = score >= threshold;
  const [typical] = verdicts.sort((a, b) => Math.abs(a.score - score) - Math.abs(b.score - score));
  const trouble =
    failures[0] &&
    `${failures.length} of ${samples.length} judge samples failed: ${clip(failures[0].failure, 400)}`;
  const lines = [
    `score ${Number(score.toFixed(3))}, threshold ${threshold}${typical?.reasoning ? `: ${clip(typical.reasoning, 800)}` : ''}`,
    trouble,
    abridged && 'the conversation was too long for the judge to see all of it',
  ];
  const doubt = trouble && !passed && medianWith(1) >= threshold ? undecided('judge', trouble) : undefined;
  return {
    ...doubt,
    passed,
    score,
    detail: lines.filter(Boolean).join('\n'),
    failedSamples: failures.length,
  };
}

function median(scores: number[]): number {
  scores.sort((a, b) => a - b);
  const middle = (scores.length - 1) / 2;
  const mean = ((scores[Math.floor(middle)] ?? 0) + (scores[Math.ceil(middle)] ?? 0)) / 2;
  // Rounded, or the mean of 0.1 and 0.7 would fall short of 0.4.
  return Number(mean.toFixed(9));
}
