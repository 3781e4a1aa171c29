import { type Evidence, transcriptOf } from '@evalq/core';
import type { EvidenceView } from './check.ts';

export function viewOf(evidence: Evidence): EvidenceView {
  const { final, messages, cost, unconfirmed, turns, duration_ms, by_agent } = evidence;
  const transcript = transcriptOf(messages);
  const calls = (given: boolean) =>
    transcript.flatMap((entry) =>
      entry.role === 'tool' && Boolean(entry.given) === given ? entry.call : [],
    );
  return {
    final,
    context: messages.findLast((message) => message.role === 'assistant')?.context,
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
