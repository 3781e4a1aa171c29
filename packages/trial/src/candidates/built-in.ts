import { TrialFault } from '@evalq/core';
import { callTool } from '../tools/call-tool.ts';
import type { Stage } from './stage.ts';

/** The reference answer, with each step through the same tools, policy and jail as a model's. */
export async function playSolution(stage: Stage): Promise<void> {
  const { solution } = stage.case;
  if (!solution) throw new TrialFault('setup', 'the case has no solution to play; give it a solution: key');
  hearPrompts(stage);
  for (const { tool, args } of solution.steps) await callTool(stage, tool, args);
  reply(stage, solution.answer);
}

export function playNothing(stage: Stage): void {
  hearPrompts(stage);
  reply(stage, '');
}

function hearPrompts({ case: testCase, activity }: Stage): void {
  for (const text of testCase.prompt) activity.transcript.push({ role: 'user', text });
}

function reply({ activity }: Stage, text: string): void {
  activity.final = text;
  activity.transcript.push({ role: 'assistant', text });
}
