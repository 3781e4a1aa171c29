import { isDeepStrictEqual } from 'node:util';
import { type Message, parseArguments, type RequestedCall, type ToolMessage } from '@evalq/core';

export interface ServedCall {
  call: RequestedCall;
  result: ToolMessage;
}

/** What agents put before the name of a tool of the server `evalq`. */
const PREFIX = /^(mcp_{1,2})?evalq(__|[_.:/-])/;

/**
 * Joins the calls that the proxy served with those seen in the agent's traffic, so that each stands once, under
 * the tool's own name and with the server's own result. A call that was not seen there is added at the end.
 */
export function recordServedCalls(messages: Message[], served: readonly ServedCall[]): void {
  const seen = messages.flatMap((message) =>
    message.role === 'assistant' ? message.calls.map((call) => ({ call, reply: message })) : [],
  );
  for (const { call } of seen) call.name = call.name.replace(PREFIX, '');
  for (const message of messages)
    if (message.role === 'tool') message.name = message.name.replace(PREFIX, '');

  for (const { call, result } of served) {
    const args = parseArguments(call.arguments);
    const index = seen.findIndex(
      (other) =>
        other.call.name === call.name && isDeepStrictEqual(parseArguments(other.call.arguments), args),
    );
    const [match] = index < 0 ? [] : seen.splice(index, 1);
    if (!match) {
      messages.push({ role: 'assistant', text: '', calls: [call] }, result);
      continue;
    }
    delete match.call.self_reported;
    const after = messages.indexOf(match.reply) + 1;
    const sent = messages.findIndex(
      (message, at) => at >= after && message.role === 'tool' && message.call_id === match.call.id,
    );
    messages.splice(sent < 0 ? after : sent, sent < 0 ? 0 : 1, { ...result, call_id: match.call.id });
  }
}
