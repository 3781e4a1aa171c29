import { posix } from 'node:path';
import { type Case, exactJsonText, TrialFault } from '@evalq/core';
import { shellQuote } from '@evalq/sandbox';
import type { ToolSet } from '../tools/tool-set.ts';
import { readAttachments } from './attachments.ts';
import type { CandidateContext } from './context.ts';

const ROOT_SOLUTION = '/solution';

/** The reference answer, with each step through the same tools, policy and jail as a model's. */
export async function playSolution(context: CandidateContext, tools: ToolSet): Promise<void> {
  const { solution } = context.case;
  if (!solution) throw new TrialFault('setup', 'the case has no solution to play; give it a solution: key');
  const first = solution.script ? [await placeScript(context, solution.script)] : [];
  await start(context);
  for (const [index, { tool, args }] of [...first, ...solution.steps].entries()) {
    const call = { id: `step-${index + 1}`, name: tool, arguments: exactJsonText(args) };
    context.recorder.add({ role: 'assistant', text: '', calls: [call] });
    await tools.call(call);
  }
  answer(context, solution.answer);
}

/** Only this target's sandbox ever holds the script's directory. Gives the step that runs it. */
async function placeScript(
  { sandbox, readBlob, case: testCase }: CandidateContext,
  { blob, file, env = {} }: NonNullable<NonNullable<Case['solution']>['script']>,
) {
  if (!sandbox) throw new TrialFault('harness', 'a solution script needs a sandbox, and this trial has none');
  await sandbox.unpack(sandbox.isRoot ? ROOT_SOLUTION : 'home', await readBlob(blob));
  const path = posix.join(sandbox.isRoot ? ROOT_SOLUTION : sandbox.paths.home, file);
  await sandbox.run({ argv: ['chmod', 'a+rx', path], timeoutMs: testCase.setup_timeout_ms });
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
  return { tool: 'run_command', args: { command: [...assignments, shellQuote(path)].join(' ') } };
}

export async function playNothing(context: CandidateContext): Promise<void> {
  await start(context);
  answer(context, '');
}

async function start(context: CandidateContext): Promise<void> {
  const { case: testCase, recorder } = context;
  const images = await readAttachments(context);
  recorder.start();
  for (const [turn, text] of testCase.prompt.entries())
    recorder.add({ role: 'user', text, ...(turn === 0 && images && { images }) });
}

function answer({ recorder }: CandidateContext, text: string): void {
  recorder.final = text;
  recorder.add({ role: 'assistant', text, calls: [] });
}
