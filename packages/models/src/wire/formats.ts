import type { Api } from '@evalq/core';
import { anthropic } from './anthropic.ts';
import type { WireFormat } from './format.ts';
import { gemini } from './gemini.ts';
import { openaiChat } from './openai-chat.ts';
import { openaiResponses } from './openai-responses.ts';

export const FORMATS: Record<Api, WireFormat> = {
  'openai-chat': openaiChat,
  'openai-responses': openaiResponses,
  anthropic,
  gemini,
};
