import type { Case, TranscriptEntry } from '@evalq/core';
import type { Message } from '@evalq/models';
import { withExitCode } from '../tools/run-command.ts';

export function givenTranscript({ history = [] }: Case): TranscriptEntry[] {
  return history.map((entry): TranscriptEntry => {
    if ('user' in entry) return { role: 'user', text: entry.user, given: true };
    if ('assistant' in entry) return { role: 'assistant', text: entry.assistant, given: true };
    const { tool: name, args, result, exit_code } = entry;
    const call = exit_code === undefined ? { name, args } : { name, args, exit_code };
    return { role: 'tool', call, result, given: true };
  });
}

/** The history as the model would have produced it: a tool entry is a call and its result. */
export function givenMessages({ history = [] }: Case): Message[] {
  const messages: Message[] = [];
  for (const [index, entry] of history.entries()) {
    if ('user' in entry) messages.push({ role: 'user', text: entry.user });
    else if ('assistant' in entry) messages.push({ role: 'assistant', text: entry.assistant, calls: [] });
    else {
      // Nine letters and digits: the strictest form that a provider asks of a call's id.
      const id = `given${String(index).padStart(4, '0')}`;
      const call = { id, name: entry.tool, arguments: JSON.stringify(entry.args) };
      const last = messages.at(-1);
      if (last?.role === 'assistant') last.calls.push(call);
      else messages.push({ role: 'assistant', text: '', calls: [call] });
      const text = entry.exit_code === undefined ? entry.result : withExitCode(entry.exit_code, entry.result);
      messages.push({ role: 'tool', callId: id, name: entry.tool, text });
    }
  }
  return messages;
}
