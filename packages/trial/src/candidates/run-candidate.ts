import { type Evidence, TrialFault } from '@evalq/core';
import { runAgent } from '../agent/run-agent.ts';
import { ToolSet } from '../tools/tool-set.ts';
import { playNothing, playSolution } from './built-in.ts';
import { callFunction } from './call-function.ts';
import type { CandidateContext } from './context.ts';
import { converse } from './converse.ts';
import { discountStalls } from './discount-stalls.ts';
import { CandidateTimeout } from './evidence-recorder.ts';
import { givenMessages } from './history.ts';
import { simulatedUser } from './simulated-user.ts';
import { scriptedUser, type User } from './user.ts';

export async function runCandidate(context: CandidateContext): Promise<Evidence> {
  const { case: testCase, system, recorder } = context;
  if (system) recorder.messages.push({ role: 'system', text: system });
  recorder.messages.push(...givenMessages(testCase));

  const tools = await ToolSet.open(context);
  try {
    await discountStalls(context, () => runTarget(context, tools)).catch((error) => passOver(error, context));
    await tools.finish();
  } finally {
    await tools.close();
  }
  return recorder.evidence();
}

/** Throws the error, unless it is the candidate's and the case has `grade_on_error`. */
function passOver(error: unknown, { case: testCase, recorder }: CandidateContext): void {
  const isCandidates = error instanceof TrialFault && error.source === 'candidate';
  if (!isCandidates || !testCase.grade_on_error || !recorder.hasStarted) throw error;
  recorder.cutShort = error instanceof CandidateTimeout ? 'timeout' : 'agent_error';
  recorder.passedOver = error.message;
}

async function runTarget(context: CandidateContext, tools: ToolSet): Promise<void> {
  const { target } = context;
  switch (target.kind) {
    case 'model':
      return converse(context, userOf(context), tools);
    case 'agent':
      return runAgent(context, target.agent, tools);
    case 'function':
      return callFunction(context, userOf(context));
    case 'solution':
      return playSolution(context, tools);
    case 'nothing':
      return playNothing(context);
  }
}

function userOf(context: CandidateContext): User {
  const { case: testCase, userModel } = context;
  const settings = testCase.simulated_user;
  return settings && userModel ? simulatedUser(context, settings, userModel) : scriptedUser(testCase);
}
