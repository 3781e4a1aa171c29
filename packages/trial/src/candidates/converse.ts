import { TrialFault } from '@evalq/core';
import type { Message, RequestedCall } from '@evalq/models';
import { spendTime } from '../activity.ts';
import { callTool } from '../tools/call-tool.ts';
import { parseArguments } from '../tools/parse-arguments.ts';
import { givenMessages } from './history.ts';
import { requestSettings } from './request-settings.ts';
import type { Stage } from './stage.ts';

/** A model as the candidate. Chat and coder are one loop, and differ only in the tools on offer. */
export async function converse(stage: Stage): Promise<void> {
  const { case: testCase, model, activity, signal } = stage;
  if (!model) throw new TrialFault('harness', `target ${stage.target.name} has no model`);
  const settings = requestSettings(testCase, stage.target, stage.system);
  const messages = givenMessages(testCase);
  const prompts = [...testCase.prompt];
  let calls: RequestedCall[] = [];

  for (let turn = 1; turn <= testCase.max_turns; turn++) {
    const prompt = calls.length === 0 ? prompts.shift() : undefined;
    if (prompt !== undefined) {
      messages.push({ role: 'user', text: prompt });
      activity.transcript.push({ role: 'user', text: prompt });
    }

    const { message, cutShort, ownMs } = await model.complete(
      { ...settings, messages: [...messages] },
      signal,
    );
    calls = message.calls;
    messages.push(message);
    activity.turns = turn;
    activity.final = message.text;
    activity.cutShort = cutShort;
    if (message.text || calls.length === 0)
      activity.transcript.push({ role: 'assistant', text: message.text });
    spendTime(activity, ownMs, testCase.timeout_ms);

    for (const call of calls) messages.push(await answer(stage, call));
    if (calls.length === 0 && prompts.length === 0) return;
  }
  activity.cutShort = 'max_turns';
}

async function answer(stage: Stage, { id, name, arguments: json }: RequestedCall): Promise<Message> {
  const { text, isError } = await callTool(stage, name, parseArguments(json));
  return { role: 'tool', callId: id, name, text, isError };
}
