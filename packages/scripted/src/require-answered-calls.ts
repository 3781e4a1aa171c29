import { InvalidRequest } from './formats/format.ts';
import type { ScriptedMessage } from './script.ts';

/** Every API insists that each tool call gets one result before the conversation goes on. */
export function requireAnsweredCalls(messages: readonly ScriptedMessage[]): void {
  let waiting: string[] = [];
  const requireNoneWaiting = () => {
    if (waiting.length > 0)
      throw new InvalidRequest(`No tool result follows the calls ${waiting.join(', ')}.`);
  };
  for (const { role, calls = [], callId = '' } of messages) {
    if (role !== 'tool') {
      requireNoneWaiting();
      waiting = calls.map((call) => call.id);
    } else if (waiting.includes(callId)) {
      waiting.splice(waiting.indexOf(callId), 1);
    } else {
      throw new InvalidRequest(`The tool result for ${callId} answers no call of the message before it.`);
    }
  }
  requireNoneWaiting();
}
