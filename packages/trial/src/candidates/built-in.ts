import { exactJsonText, TrialFault } from '@evalq/core';
import type { ToolSet } from '../tools/tool-set.ts';
import type { CandidateContext } from './context.ts';

/** The reference answer, with each step through the same tools, policy and jail as a model's. */
export async function playSolution(context: CandidateContext, tools: ToolSet): Promise<void> {
  const { solution } = context.case;
  if (!solution) throw new TrialFault('setup', 'the case has no solution to play; give it a solution: key');
  start(context);
  for (const [index, { tool, args }] of solution.steps.entries()) {
    const call = { id: `step-${index + 1}`, name: tool, arguments: exactJsonText(args) };
    context.recorder.add({ role: 'assistant', text: '', calls: [call] });
    await tools.call(call);
  }
  answer(context, solution.answer);
}

export function playNothing(context: CandidateContext): void {
  start(context);
  answer(context, '');
}

function start({ case: testCase, recorder }: CandidateContext): void {
  recorder.start();
  for (const text of testCase.prompt) recorder.add({ role: 'user', text });
}

function answer({ recorder }: CandidateContext, text: string): void {
  recorder.final = text;
  recorder.add({ role: 'assistant', text, calls: [] });
}
