import { createHash } from 'node:crypto';
import { MAX_EVIDENCE_CHARS } from '@evalq/core';
import type { AgentTurn, Message } from '@evalq/models';
import type { EvidenceRecorder } from '../candidates/evidence-recorder.ts';

/**
 * Records an agent's traffic. Calls come from the provider's replies alone: the history that an agent sends is
 * its own word, and only supplies their results.
 */
export function watchTraffic(recorder: EvidenceRecorder): (turn: AgentTurn) => void {
  const seen = new Set(recorder.messages.map(({ text }) => digest(text)));
  /** The tool's name, by the id of its call. */
  const unanswered = new Map<string, string>();
  // An agent can send any amount. What the model sends back is always kept.
  let room = MAX_EVIDENCE_CHARS;

  function withinRoom(text: string): string {
    room -= text.length;
    if (room >= 0) return text;
    recorder.truncated = true;
    return '[left out]';
  }

  // Every request repeats the conversation so far.
  function addOnce(role: 'system' | 'user', text: string | undefined): void {
    if (!text || room < 0) return;
    const key = digest(text);
    if (!seen.has(key)) recorder.add({ role, text: withinRoom(text) });
    seen.add(key);
  }

  function addSent(message: Message): void {
    if (message.role === 'user') addOnce('user', message.text);
    if (message.role !== 'tool') return;
    const { call_id, is_error } = message;
    const name = unanswered.get(call_id);
    if (name !== undefined)
      recorder.add({ role: 'tool', call_id, name, text: withinRoom(message.text), is_error });
    unanswered.delete(call_id);
  }

  return ({ system, messages, reply }) => {
    addOnce('system', system);
    messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1).forEach(addSent);
    recorder.addReply(reply);
    for (const { id, name } of reply.message.calls) unanswered.set(id, name);
  };
}

function digest(text: string): string {
  return createHash('sha256').update(text.trim()).digest('base64');
}
