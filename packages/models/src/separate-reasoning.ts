import { joinReasoning, splitReasoning } from '@evalq/core';
import type { AssistantMessage } from './model.ts';

/** Moves reasoning that stands between tags out of the text, to follow what the provider's own field held. */
export function separateReasoning({ reasoning: own, ...message }: AssistantMessage): AssistantMessage {
  const { text, reasoning: tagged } = splitReasoning(message.text);
  const reasoning = joinReasoning([own, tagged]);
  return { ...message, text, ...(reasoning && { reasoning }) };
}
