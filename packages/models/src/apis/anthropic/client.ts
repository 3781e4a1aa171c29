import { joinReasoning } from '@evalq/core';
import { contentText, type Json, object, objects, string } from '../../json.ts';
import type { Message, ModelRequest, RequestedCall } from '../../model.ts';
import type { ClientFormat, ParsedReply } from '../client-format.ts';
import {
  alternating,
  argumentObject,
  argumentText,
  count,
  disallowed,
  LIST_PRICE_TIERS,
  openedByUser,
  optionalCount,
  present,
  safeName,
} from '../shared.ts';

const INLINE_BLOCKS = [
  'text',
  'tool_use',
  'thinking',
  'redacted_thinking',
  'tool_reference',
  'tool_removal',
  'search_result',
];

/** The server gave up part-way, and says so in a reply with status 200. */
const BROKEN_OFF = ['server_timeout', 'abort', 'error'];

const CUT_SHORT = new Map<unknown, ParsedReply['cutShort']>([
  ['max_tokens', 'output_limit'],
  ['model_context_window_exceeded', 'output_limit'],
  ['refusal', 'filtered'],
]);

export const anthropicClient: ClientFormat = {
  path: (base) => `${base.replace(/\/v1$/, '')}/v1/messages`,

  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),

  writeRequest: (request, ref) => ({
    model: ref.model,
    system: request.system || undefined,
    messages: alternating(openedByUser(request.messages).map(writeTurn)).map(({ role, parts }) => ({
      role,
      content: parts,
    })),
    ...writeTools(request),
    temperature: request.temperature,
  }),

  reserved: (body) =>
    ['model', 'messages', 'system', 'stream', 'max_tokens'].filter((field) => field in body),

  unbounded: (body) => [
    ...present(body, ['container', 'fallbacks', 'models']),
    ...(objects(body.mcp_servers).length > 0 ? ['mcp_servers'] : []),
    ...disallowed(body, 'service_tier', LIST_PRICE_TIERS),
    ...disallowed(body, 'speed', ['standard']),
    ...disallowed(body, 'inference_geo', ['global']),
    ...objects(body.tools).flatMap(unboundedTool),
    // Clearing only shortens the input, but compaction is a second, unlimited generation.
    ...objects(object(body.context_management).edits)
      .filter(({ type }) => !string(type).startsWith('clear_'))
      .map(({ type }) => `context_management: ${JSON.stringify(type)}`),
    ...objects(body.messages).flatMap(({ content }) => objects(content).flatMap(unboundedBlock)),
  ],

  withLimit: (body, limit) => ({ ...body, max_tokens: limit }),

  readReply(body) {
    const blocks = objects(body.content);
    if (!Array.isArray(body.content) || (blocks.length === 0 && !body.stop_reason)) return undefined;
    if (BROKEN_OFF.includes(string(body.stop_reason))) return undefined;
    // The API can send an empty text block, and rejects one that comes back.
    const native = blocks.filter(({ type, text }) => type !== 'text' || string(text).trim() !== '');
    const reasoning = joinReasoning(blocks.map(({ thinking }) => string(thinking)));
    return {
      message: {
        role: 'assistant',
        text: contentText(blocks),
        reasoning,
        calls: readAnthropicCalls(blocks),
        native,
      },
      cutShort: CUT_SHORT.get(body.stop_reason),
    };
  },

  readUsage(body) {
    const usage = object(body.usage);
    const split = object(usage.cache_creation);
    const cacheWrite1h = optionalCount(split.ephemeral_1h_input_tokens);
    return {
      input: count(usage.input_tokens),
      cached: optionalCount(usage.cache_read_input_tokens),
      cacheWrite: Math.max(
        optionalCount(usage.cache_creation_input_tokens) - cacheWrite1h,
        optionalCount(split.ephemeral_5m_input_tokens),
      ),
      cacheWrite1h,
      output: count(usage.output_tokens),
    };
  },

  reasoningTokens: ({ usage }) => object(object(usage).output_tokens_details).thinking_tokens,
};

export function readAnthropicCalls(blocks: Json[]): RequestedCall[] {
  return blocks
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => ({ id: string(id), name: string(name), arguments: argumentText(input) }));
}

function writeTurn(message: Message): { role: string; parts: unknown[] } {
  if (message.role === 'user') return { role: 'user', parts: [{ type: 'text', text: message.text }] };
  if (message.role === 'tool') {
    const { call_id, text } = message;
    // An error result may not be empty.
    const is_error = (message.is_error && text !== '') || undefined;
    return { role: 'user', parts: [{ type: 'tool_result', tool_use_id: call_id, content: text, is_error }] };
  }
  if (Array.isArray(message.native)) return { role: 'assistant', parts: message.native };
  const calls = message.calls.map(({ id, name, arguments: args }) => ({
    type: 'tool_use',
    id,
    name: safeName(name),
    input: argumentObject(args),
  }));
  const text = message.text.trim() ? [{ type: 'text', text: message.text }] : [];
  return { role: 'assistant', parts: [...text, ...calls] };
}

/** A conversation that holds tool calls must declare tools, even where the model may call none. */
function writeTools({ tools, messages }: ModelRequest): Json {
  if (tools?.length)
    return {
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: parameters,
      })),
    };
  const called = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  if (called.length === 0) return {};
  const names = new Set(called.map(({ name }) => safeName(name)));
  return {
    tools: [...names].map((name) => ({ name, input_schema: { type: 'object' } })),
    tool_choice: { type: 'none' },
  };
}

function unboundedTool({ type }: Json): string[] {
  return disallowed({ tools: type }, 'tools', ['custom']);
}

function unboundedBlock(block: Json): string[] {
  const source = object(block.source).type;
  if (block.type === 'tool_result') return objects(block.content).flatMap(unboundedBlock);
  if (block.type === 'tool_addition') return unboundedTool(object(object(block.tool).definition));
  if (block.type === 'image') return source === 'base64' ? [] : ['image (by URL or id)'];
  if (block.type === 'document' && source === 'text') return [];
  return disallowed({ content: block.type }, 'content', INLINE_BLOCKS);
}
