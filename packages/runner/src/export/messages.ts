import type { Message } from '@evalq/core';
import { type ExportFormat, jsonLine } from './format.ts';
import { conversationOf, toolDefinitions } from './trial-fields.ts';

/** A conversation a line, in OpenAI's chat format. It holds nothing else, since trainers refuse other keys. */
export const messages: ExportFormat = {
  signature: '{"messages":',
  needsText: true,
  open: () => ({
    line(trial) {
      const { status, truncated, cut_short } = trial.record;
      const conversation = conversationOf(trial);
      const isCut = truncated || cut_short === 'output_limit' || cut_short === 'filtered';
      const isWhole = (status === 'pass' || status === 'fail') && !isCut;
      // Messages after the last reply are of no use in training.
      const end = conversation.findLastIndex(({ role, given }) => role === 'assistant' && !given) + 1;
      if (!isWhole || end === 0) return undefined;
      return jsonLine({
        messages: conversation.slice(0, end).map(chatMessage),
        tools: toolDefinitions(trial),
      });
    },
  }),
};

function chatMessage(message: Message) {
  const { role } = message;
  const content = contentOf(message);
  if (role === 'tool') return { role, tool_call_id: message.call_id, content };
  if (role !== 'assistant') return { role, content };
  const calls = message.calls.map(({ id, name, arguments: json }) => ({
    id,
    type: 'function',
    function: { name, arguments: json },
  }));
  return {
    role,
    content,
    reasoning_content: message.reasoning,
    tool_calls: calls.length > 0 ? calls : undefined,
    weight: message.given && 0,
  };
}

function contentOf({ text, images = [] }: Message) {
  if (images.length === 0) return text;
  const urls = images.map(({ media_type, data }) => `data:${media_type};base64,${data}`);
  return [{ type: 'text', text }, ...urls.map((url) => ({ type: 'image_url', image_url: { url } }))];
}
