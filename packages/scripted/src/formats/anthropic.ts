import { z } from 'zod';
import type { ScriptedMessage } from '../script.ts';
import {
  type Answer,
  argsObject,
  argsText,
  assistant,
  bearer,
  content,
  type Format,
  InvalidRequest,
  namedEvent,
  pieces,
  textOf,
} from './format.ts';
import { requireState, stateFor, THOUGHT } from './reasoning-state.ts';

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string().min(1, 'text content blocks must be non-empty') }),
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), content: content.optional() }),
  z.object({ type: z.enum(['redacted_thinking', 'image', 'document']) }),
]);

const message = z.object({
  role: z.enum(['user', 'assistant', 'system']),
  content: z.preprocess(
    (value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value),
    z.array(block).min(1),
  ),
});

const requestSchema = z.object({
  model: z.string(),
  max_tokens: z.int().positive(),
  system: content.optional(),
  messages: z.array(message).min(1),
  tools: z.array(z.object({ name: z.string() })).optional(),
  stream: z.boolean().optional(),
});

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function readMessage(
  { role, content: blocks }: z.infer<typeof message>,
  reasons: boolean,
): ScriptedMessage[] {
  const text = textOf(blocks.filter((part) => part.type === 'text'));
  if (role === 'assistant') {
    const calls = blocks
      .filter((part) => part.type === 'tool_use')
      .map(({ id, name, input }) => ({ id, name, args: input }));
    const [first] = blocks;
    const state = first?.type === 'thinking' && first.thinking === THOUGHT && first.signature;
    if (reasons) requireState(calls[0]?.id, state, 'thinking block');
    return [assistant(text, calls)];
  }
  const results = blocks
    .filter((part) => part.type === 'tool_result')
    .map((part): ScriptedMessage => ({ role: 'tool', text: textOf(part.content), callId: part.tool_use_id }));
  if (blocks.slice(0, results.length).some((part) => part.type !== 'tool_result')) {
    throw new InvalidRequest('tool_result blocks must come first in their message.');
  }
  return results.length > 0 && text === '' ? results : [...results, { role: 'user', text }];
}

/** Each content block, with how a stream opens it and the deltas that fill it in. */
function contentBlocks({ text, calls, reasons, reasoning }: Answer) {
  const thinking = reasons ? THOUGHT : (reasoning ?? '');
  const signature = reasons ? stateFor(calls[0]?.id) : '';
  const thought = {
    done: { type: 'thinking', thinking, signature },
    opened: { type: 'thinking', thinking: '', signature: '' },
    deltas: () => [
      ...pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
      { type: 'signature_delta', signature },
    ],
  };
  const said = {
    done: { type: 'text', text },
    opened: { type: 'text', text: '' },
    deltas: () => pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
  };
  const called = calls.map(({ id, name, args }) => ({
    done: { type: 'tool_use', id, name, input: argsObject(args) },
    opened: { type: 'tool_use', id, name, input: {} },
    deltas: () => pieces(argsText(args)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  }));
  return [...(thinking ? [thought] : []), ...(text === '' ? [] : [said]), ...called];
}

function stopReason({ finish, calls }: Answer): string {
  if (finish) return { length: 'max_tokens', filter: 'refusal', abort: 'server_timeout' }[finish];
  return calls.length > 0 ? 'tool_use' : 'end_turn';
}

function reply(answer: Answer) {
  const { request, tokens } = answer;
  return {
    id: `msg_scripted_${request.index}`,
    type: 'message',
    role: 'assistant',
    model: answer.model,
    content: contentBlocks(answer).map((part) => part.done),
    stop_reason: stopReason(answer),
    stop_sequence: null,
    usage: tokens && {
      input_tokens: tokens.input - tokens.cached - tokens.cacheWrite,
      cache_creation_input_tokens: tokens.cacheWrite,
      cache_read_input_tokens: tokens.cached,
      output_tokens: tokens.output,
      output_tokens_details: tokens.reasoning ? { thinking_tokens: tokens.reasoning } : undefined,
    },
  };
}

export const anthropic: Format = {
  api: 'anthropic',
  path: /^\/v1\/messages$/,
  basePath: '',
  reportsCacheWrites: true,
  key: (headers) => headers['x-api-key']?.toString() ?? bearer(headers),
  reply,

  error: (status, message, code) => ({
    type: 'error',
    error: { type: code ?? ERROR_TYPES[status] ?? 'api_error', message },
  }),

  read(body, { headers, reasons }) {
    if (!headers['anthropic-version']) throw new InvalidRequest('anthropic-version: header is required');
    const request = requestSchema.parse(body);
    return {
      model: request.model,
      system: textOf(request.system),
      messages: request.messages.flatMap((sent) => readMessage(sent, reasons)),
      tools: (request.tools ?? []).map((tool) => tool.name),
      maxOutputTokens: request.max_tokens,
      stream: request.stream ?? false,
    };
  },

  events(answer) {
    const { usage, stop_reason, ...head } = reply(answer);
    // Counts are cumulative: the opening event has the input and a first output token, the closing one the total.
    const opening = usage && { ...usage, output_tokens: Math.min(1, usage.output_tokens) };
    return [
      { type: 'message_start', message: { ...head, content: [], stop_reason: null, usage: opening } },
      { type: 'ping' },
      ...contentBlocks(answer).flatMap(({ opened, deltas }, index) => [
        { type: 'content_block_start', index, content_block: opened },
        ...deltas().map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason, stop_sequence: null },
        usage: usage && {
          output_tokens: usage.output_tokens,
          output_tokens_details: usage.output_tokens_details,
        },
      },
      { type: 'message_stop' },
    ].map(namedEvent);
  },
};
