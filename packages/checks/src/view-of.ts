import { type Evidence, type Message, transcriptOf } from '@evalq/core';
import type { EvidenceView } from './check.ts';

/** The calls that an agent reports of itself follow its reply, in a message with no text. */
function lastReply(messages: readonly Message[]) {
  return messages
    .filter((message) => message.role === 'assistant')
    .findLast(({ text, calls }) => text || calls.length === 0);
}

export function viewOf(evidence: Evidence): EvidenceView {
  const { final, messages, cost, unconfirmed, turns, duration_ms, by_agent } = evidence;
  const transcript = transcriptOf(messages);
  const calls = (given: boolean) =>
    transcript.flatMap((entry) =>
      entry.role === 'tool' && Boolean(entry.given) === given ? entry.call : [],
    );
  return {
    final,
    cutShort: evidence.cut_short,
    context: lastReply(messages)?.context,
    transcript,
    toolCalls: calls(false),
    givenCalls: calls(true),
    byAgent: by_agent,
    cost,
    unconfirmed,
    turns,
    durationMs: duration_ms,
  };
}
