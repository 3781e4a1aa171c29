import { asText } from '../values/json.ts';
import { type Image, type Message, parseArguments, type RequestedCall } from './message.ts';

/** A call joined with what came of it. */
export interface ToolCall {
  name: string;
  /** Parsed JSON, or the raw text where the model sent something else. */
  args: unknown;
  /** The arguments as the model wrote them, which keeps every digit of a long number. */
  raw_args?: string;
  exit_code?: number;
  /** Why the policy or the jail refused it. */
  denied?: string;
  /** An agent's own claim, as opposed to a call seen in its traffic. */
  self_reported?: true;
}

/** `given` marks what came from the case's `history`. */
export type TranscriptEntry =
  | { role: 'system' | 'user'; text: string; images?: Image[]; given?: true }
  | { role: 'assistant'; text: string; reasoning?: string; context?: string; images?: never; given?: true }
  | { role: 'tool'; call: ToolCall; result: string; images?: Image[]; given?: true };

type ToolEntry = Extract<TranscriptEntry, { role: 'tool' }>;

/** The messages as checks and reports show them: each tool call is one entry, together with its result. */
export function transcriptOf(messages: readonly Message[]): TranscriptEntry[] {
  const entries: TranscriptEntry[] = [];
  // A list for each id, since some servers give every call of a reply the same one.
  const unanswered = new Map<string, ToolEntry[]>();
  for (const message of messages) {
    const given = message.given && { given: message.given };
    if (message.role === 'tool') {
      const entry = unanswered.get(message.call_id)?.shift();
      if (!entry) continue;
      entry.result = message.text;
      if (message.images) entry.images = message.images;
      if (message.exit_code !== undefined) entry.call.exit_code = message.exit_code;
      if (message.denied !== undefined) entry.call.denied = message.denied;
    } else if (message.role === 'assistant') {
      const { text, reasoning, calls } = message;
      const context = contextText(message.context);
      if (text || reasoning || context || calls.length === 0) {
        const notes = { ...(reasoning && { reasoning }), ...(context && { context }) };
        entries.push({ role: 'assistant', text, ...notes, ...given });
      }
      for (const { id } of calls) unanswered.set(id, []);
      for (const call of calls) {
        const entry: ToolEntry = { role: 'tool', call: toolCall(call), result: '', ...given };
        entries.push(entry);
        unanswered.get(call.id)?.push(entry);
      }
    } else {
      const { role, text, images } = message;
      entries.push({ role, text, ...(images && { images }), ...given });
    }
  }
  return entries;
}

/** A paragraph for each item of a list. An empty list is shown, since it says that nothing was found. */
function contextText(context: unknown): string {
  return Array.isArray(context) && context.length > 0 ? context.map(asText).join('\n\n') : asText(context);
}

function toolCall({ name, arguments: raw_args, self_reported }: RequestedCall): ToolCall {
  return { name, args: parseArguments(raw_args), raw_args, ...(self_reported && { self_reported }) };
}
