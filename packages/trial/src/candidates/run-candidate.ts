import { runAgent } from '../agent/run-agent.ts';
import { playNothing, playSolution } from './built-in.ts';
import { converse } from './converse.ts';
import { discountStalls } from './discount-stalls.ts';
import { givenTranscript } from './history.ts';
import type { Stage } from './stage.ts';

export async function runCandidate(stage: Stage): Promise<void> {
  const { system, activity } = stage;
  if (system) activity.transcript.push({ role: 'system', text: system });
  activity.transcript.push(...givenTranscript(stage.case));
  await discountStalls(stage, () => runTarget(stage));
}

async function runTarget(stage: Stage): Promise<void> {
  const { target } = stage;
  switch (target.kind) {
    case 'model':
      return converse(stage);
    case 'agent':
      return runAgent(stage, target.agent);
    case 'solution':
      return playSolution(stage);
    case 'nothing':
      return playNothing(stage);
  }
}
