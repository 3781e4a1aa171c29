import { TrialFault } from '@evalq/core';
import type { ToolSet } from '../tools/tool-set.ts';
import type { CandidateContext } from './context.ts';
import { givenMessages } from './history.ts';
import { requestSettings } from './request-settings.ts';
import type { User } from './user.ts';

/** A model as the candidate. Chat and coder are one loop, and differ only in the tools on offer. */
export async function converse(context: CandidateContext, user: User, tools: ToolSet): Promise<void> {
  const { case: testCase, target, model, recorder, signal } = context;
  if (!model) throw new TrialFault('harness', `target ${target.name} has no model`);
  const settings = requestSettings(testCase, target, context.system, tools.all);
  const messages = givenMessages(testCase);
  let usersTurn = true;

  recorder.start();
  for (let turn = 1; ; turn++) {
    const text = usersTurn ? await user.next(recorder.messages) : undefined;
    if (usersTurn && text === undefined) return;
    if (turn > testCase.max_turns) break;
    if (text !== undefined) {
      messages.push({ role: 'user', text });
      recorder.add({ role: 'user', text });
    }

    const reply = await model.complete({ ...settings, messages: [...messages] }, signal);
    messages.push(reply.message);
    recorder.addReply(reply);
    recorder.final = reply.message.text;
    recorder.spendTime(reply.ownMs);

    for (const call of reply.message.calls) messages.push(await tools.call(call));
    usersTurn = reply.message.calls.length === 0;
  }
  recorder.cutShort = 'max_turns';
}
