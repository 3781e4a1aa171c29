import { z } from 'zod';
import type { ScriptedMessage } from '../script.ts';
import {
  type Answer,
  argsText,
  assistant,
  bearer,
  type Format,
  namedEvent,
  parseArgs,
  pieces,
  textOf,
} from './format.ts';
import { openaiError } from './openai-error.ts';
import { requireState, stateFor } from './reasoning-state.ts';

const content = z.union([z.string(), z.array(z.object({ type: z.string(), text: z.string().optional() }))]);

const inputItem = z.union([
  z.object({
    type: z.literal('message').default('message'),
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content,
  }),
  z.object({
    type: z.literal('function_call'),
    call_id: z.string(),
    name: z.string(),
    arguments: z.string(),
  }),
  z.object({ type: z.literal('function_call_output'), call_id: z.string(), output: content }),
  z.object({ type: z.literal('reasoning'), encrypted_content: z.string().nullish() }),
]);

const requestSchema = z.object({
  model: z.string(),
  instructions: z.string().nullish(),
  input: z.union([z.string(), z.array(inputItem).min(1)]),
  tools: z.array(z.object({ type: z.string(), name: z.string().optional() })).nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  stream: z.boolean().nullish(),
});

/** One reply spans several input items; they are gathered into one assistant message. */
function gather(items: z.infer<typeof inputItem>[], reasons: boolean) {
  const system: string[] = [];
  const messages: ScriptedMessage[] = [];
  let state: unknown;
  for (const item of items) {
    if (item.type === 'reasoning') {
      state = item.encrypted_content;
    } else if (item.type === 'function_call_output') {
      messages.push({ role: 'tool', text: textOf(item.output), callId: item.call_id });
    } else if (item.type === 'function_call') {
      const { text, calls = [] } = (messages.at(-1)?.role === 'assistant' && messages.pop()) || assistant('');
      if (reasons && calls.length === 0) requireState(item.call_id, state, 'reasoning item');
      const call = { id: item.call_id, name: item.name, args: parseArgs(item.arguments) };
      messages.push(assistant(text, [...calls, call]));
    } else if (item.role === 'user' || item.role === 'assistant') {
      messages.push({ role: item.role, text: textOf(item.content) });
    } else {
      system.push(textOf(item.content));
    }
  }
  return { system, messages };
}

const textPart = (text: string) => ({ type: 'output_text', text, annotations: [] });

/** Each output item, with how a stream opens it and the events that fill it in. */
function outputItems({ request, text, calls, reasons }: Answer) {
  const reasoning = {
    type: 'reasoning',
    id: `rs_scripted_${request.index}`,
    summary: [],
    encrypted_content: stateFor(calls[0]?.id),
  };
  const message = { type: 'message', id: `msg_scripted_${request.index}`, role: 'assistant' };
  const said = {
    done: { ...message, status: 'completed', content: [textPart(text)] },
    opened: { ...message, status: 'in_progress', content: [] },
    filling: () => [
      { type: 'response.content_part.added', content_index: 0, part: textPart('') },
      ...pieces(text).map((delta) => ({ type: 'response.output_text.delta', content_index: 0, delta })),
      { type: 'response.output_text.done', content_index: 0, text },
      { type: 'response.content_part.done', content_index: 0, part: textPart(text) },
    ],
  };
  const called = calls.map(({ id, name, args }) => {
    const call = { type: 'function_call', id: `fc_${id}`, call_id: id, name };
    return {
      done: { ...call, status: 'completed', arguments: argsText(args) },
      opened: { ...call, status: 'in_progress', arguments: '' },
      filling: () => [
        ...pieces(argsText(args)).map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
        { type: 'response.function_call_arguments.done', name, arguments: argsText(args) },
      ],
    };
  });
  return [
    ...(reasons ? [{ done: reasoning, opened: reasoning, filling: () => [] }] : []),
    ...(text !== '' || calls.length === 0 ? [said] : []),
    ...called,
  ];
}

function response(answer: Answer) {
  const { request, tokens, finish } = answer;
  return {
    id: `resp_scripted_${request.index}`,
    object: 'response',
    created_at: Math.floor(request.at / 1000),
    model: request.model,
    status: finish ? 'incomplete' : 'completed',
    error: null,
    incomplete_details: finish
      ? { reason: finish === 'length' ? 'max_output_tokens' : 'content_filter' }
      : null,
    output: outputItems(answer).map((item) => item.done),
    usage: tokens && {
      input_tokens: tokens.input,
      input_tokens_details: { cached_tokens: tokens.cached, cache_write_tokens: tokens.cacheWrite },
      output_tokens: tokens.output,
      output_tokens_details: { reasoning_tokens: tokens.reasoning },
      total_tokens: tokens.input + tokens.output,
    },
  };
}

export const openaiResponses: Format = {
  api: 'openai-responses',
  path: /^(\/v1)?\/responses$/,
  basePath: '/v1',
  reportsCacheWrites: true,
  key: bearer,
  error: openaiError,
  reply: response,

  read(body, { reasons }) {
    const { input, ...request } = requestSchema.parse(body);
    const { system, messages } = gather(
      typeof input === 'string' ? [{ type: 'message', role: 'user', content: input }] : input,
      reasons,
    );
    return {
      model: request.model,
      system: [request.instructions, ...system].filter(Boolean).join('\n'),
      messages,
      tools: (request.tools ?? []).map((tool) => tool.name ?? tool.type),
      maxOutputTokens: request.max_output_tokens ?? undefined,
      stream: request.stream ?? false,
    };
  },

  events(answer) {
    const finished = response(answer);
    const begun = { ...finished, status: 'in_progress', incomplete_details: null, output: [], usage: null };
    return [
      { type: 'response.created', response: begun },
      { type: 'response.in_progress', response: begun },
      ...outputItems(answer).flatMap(({ done, opened, filling }, output_index) => [
        { type: 'response.output_item.added', output_index, item: opened },
        ...filling().map((event) => ({ ...event, output_index, item_id: done.id })),
        { type: 'response.output_item.done', output_index, item: done },
      ]),
      { type: `response.${finished.status}`, response: finished },
    ].map((event, sequence_number) => namedEvent({ ...event, sequence_number }));
  },
};
