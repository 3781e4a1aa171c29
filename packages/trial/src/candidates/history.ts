import { type Case, exactJsonText } from '@evalq/core';
import type { Message } from '@evalq/models';
import { withExitCode } from '../tools/run-command.ts';

/** The history as the model would have produced it: a tool entry is a call and its result. */
export function givenMessages({ history = [] }: Case): Message[] {
  const messages: Message[] = [];
  for (const [index, entry] of history.entries()) {
    if ('user' in entry) messages.push({ role: 'user', text: entry.user, given: true });
    else if ('assistant' in entry) {
      messages.push({ role: 'assistant', text: entry.assistant, calls: [], given: true });
    } else {
      const { tool: name, args, result, exit_code } = entry;
      // Nine letters and digits: the strictest form that a provider asks of a call's id.
      const id = `given${String(index).padStart(4, '0')}`;
      const call = { id, name, arguments: exactJsonText(args) };
      const last = messages.at(-1);
      if (last?.role === 'assistant') last.calls.push(call);
      else messages.push({ role: 'assistant', text: '', calls: [call], given: true });
      const text = exit_code === undefined ? result : withExitCode(exit_code, result);
      messages.push({ role: 'tool', call_id: id, name, text, exit_code, given: true });
    }
  }
  return messages;
}
