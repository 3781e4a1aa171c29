import { createHash } from 'node:crypto';
import type { TranscriptEntry } from '@evalq/core';
import type { Exchange, Message } from '@evalq/models';
import type { Activity } from '../activity.ts';
import { parseArguments } from '../tools/parse-arguments.ts';

type ToolEntry = Extract<TranscriptEntry, { role: 'tool' }>;

/** An agent can send any amount. What the model sends back is always kept. */
const MAX_SENT_CHARS = 16_000_000;

/**
 * Builds turns, tool calls and transcript from an agent's exchanges. Calls come from the provider's replies
 * alone: the history that an agent sends is its own word, and only supplies their results.
 */
export function watchTraffic(activity: Activity): (exchange: Exchange) => void {
  const seen = new Set(activity.transcript.map((entry) => digest(entry.role === 'tool' ? '' : entry.text)));
  const unanswered = new Map<string, ToolEntry>();
  let room = MAX_SENT_CHARS;

  function withinRoom(text: string): string {
    room -= text.length;
    return room >= 0 ? text : '[left out]';
  }

  // Every request repeats the conversation so far.
  function addOnce(role: 'system' | 'user', text: string | undefined): void {
    if (!text || room < 0) return;
    const key = digest(text);
    if (!seen.has(key)) activity.transcript.push({ role, text: withinRoom(text) });
    seen.add(key);
  }

  function addSent(message: Message): void {
    if (message.role === 'user') addOnce('user', message.text);
    if (message.role !== 'tool') return;
    const entry = unanswered.get(message.callId);
    if (entry) entry.result = withinRoom(message.text);
    unanswered.delete(message.callId);
  }

  return ({ system, messages, reply }) => {
    addOnce('system', system);
    messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1).forEach(addSent);

    const { text, calls } = reply.message;
    activity.turns = (activity.turns ?? 0) + 1;
    activity.cutShort = reply.cutShort;
    if (text) activity.transcript.push({ role: 'assistant', text });
    for (const { id, name, arguments: json } of calls) {
      const entry: ToolEntry = { role: 'tool', call: { name, args: parseArguments(json) }, result: '' };
      activity.toolCalls.push(entry.call);
      activity.transcript.push(entry);
      unanswered.set(id, entry);
    }
  };
}

function digest(text: string): string {
  return createHash('sha256').update(text.trim()).digest('base64');
}
