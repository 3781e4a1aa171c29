import { TrialFault } from '@evalq/core';
import { plainName } from '../mcp/check-tool-names.ts';
import type { ToolSet } from '../tools/tool-set.ts';
import { readAttachments } from './attachments.ts';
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
  const lastTools = testCase.simulated_user?.stop_on_tool?.map(plainName) ?? [];
  const images = await readAttachments(context);
  let usersTurn = true;

  recorder.start();
  for (let turn = 1; ; turn++) {
    const said = usersTurn ? await user.next(recorder.messages) : undefined;
    if (usersTurn && !said) return;
    const shown = turn === 1 && images && { images };
    const isOver = turn > testCase.max_turns;
    // A simulated user's message has been paid for, so it is kept even if nobody answers it.
    if (said && (!isOver || said.usage)) recorder.add({ ...said, ...shown });
    if (isOver) break;
    if (said) messages.push({ role: 'user', text: said.text, ...shown });

    const reply = await model.complete({ ...settings, messages: [...messages] }, signal);
    messages.push(reply.message);
    recorder.addReply(reply);
    recorder.final = reply.message.text;
    recorder.spendTime(reply.ownMs);

    const results = [];
    for (const call of reply.message.calls) results.push(await tools.call(call));
    messages.push(...results);
    usersTurn = results.length === 0;
    if (results.some(({ name, is_error }) => !is_error && lastTools.includes(plainName(name)))) {
      // A reply that only hands over says nothing, so the answer is the last thing that was said.
      recorder.final =
        messages.findLast(({ role, text, given }) => role === 'assistant' && text && !given)?.text ?? '';
      return;
    }
  }
  recorder.cutShort = 'max_turns';
}
