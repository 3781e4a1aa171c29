import { describe, expect, test } from 'vitest';
import { APIS, ask, eventsOf, replyTo, serve } from '../testing/client.ts';

const prices = { input: 1, output: 2, cached_input: 0.1, cache_write: 1.25 };
const usage = { input: 1000, cached: 600, cacheWrite: 100, output: 50, reasoning: 20 };
const completion = { text: 'Olá 🌍!', calls: [{ name: 'look', args: { at: 'the sea' } }], usage };

const USAGE = {
  'openai-chat': {
    prompt_tokens: 1000,
    prompt_tokens_details: { cached_tokens: 600, cache_write_tokens: 100 },
    completion_tokens: 50,
    completion_tokens_details: { reasoning_tokens: 20 },
    total_tokens: 1050,
  },
  'openai-responses': {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 600, cache_write_tokens: 100 },
    output_tokens: 50,
    output_tokens_details: { reasoning_tokens: 20 },
    total_tokens: 1050,
  },
  anthropic: {
    input_tokens: 300,
    cache_read_input_tokens: 600,
    cache_creation_input_tokens: 100,
    output_tokens_details: { thinking_tokens: 20 },
    output_tokens: 50,
  },
  gemini: {
    promptTokenCount: 1000,
    cachedContentTokenCount: 600,
    candidatesTokenCount: 30,
    thoughtsTokenCount: 20,
    totalTokenCount: 1050,
  },
};

const joined = (events, pick) => events.map((event) => pick(event) ?? '').join('');

/** What a client that follows each API's stream ends up with. */
const STREAM_READERS = {
  'openai-chat': (events) => ({
    text: joined(events, (event) => event.choices[0]?.delta.content),
    args: JSON.parse(joined(events, (event) => event.choices[0]?.delta.tool_calls?.[0].function.arguments)),
    usage: events.at(-1).usage,
  }),
  'openai-responses': (events) => ({
    text: joined(events, (event) => (event.type === 'response.output_text.delta' ? event.delta : '')),
    args: JSON.parse(joined(events, (event) => (event.type.endsWith('arguments.delta') ? event.delta : ''))),
    usage: events.at(-1).response.usage,
  }),
  anthropic: (events) => ({
    text: joined(events, (event) => event.delta?.text),
    args: JSON.parse(joined(events, (event) => event.delta?.partial_json)),
    usage: { ...events[0].message.usage, ...events.at(-2).usage },
  }),
  gemini: (events) => ({
    text: joined(events, (event) => event.candidates[0].content.parts[0].text),
    args: events.at(-1).candidates[0].content.parts[0].functionCall.args,
    usage: events.at(-1).usageMetadata,
  }),
};

const ENDINGS = {
  'openai-chat': { length: '"finish_reason":"length"', filter: '"finish_reason":"content_filter"' },
  'openai-responses': { length: '"reason":"max_output_tokens"', filter: '"reason":"content_filter"' },
  anthropic: { length: '"stop_reason":"max_tokens"', filter: '"stop_reason":"refusal"' },
  gemini: { length: '"finishReason":"MAX_TOKENS"', filter: '"finishReason":"SAFETY"' },
};

describe.each(APIS)('%s', (api) => {
  test('reports usage in its own convention, and bills each token once', async () => {
    const server = await serve({ prices, script: () => completion });
    const reply = await replyTo(server, api);

    expect(reply.usage ?? reply.usageMetadata).toEqual(USAGE[api]);
    // Gemini has no cache writes, so those 100 tokens are plain input.
    expect(server.bill().usd).toBe(api === 'gemini' ? 0.00056 : 0.000585);
  });

  test('streams the same text, call and usage', async () => {
    const server = await serve({ reasoningState: true, script: () => ({ ...completion, eventDelayMs: 1 }) });
    const events = await eventsOf(await ask(server, api, { stream: true }));
    expect(STREAM_READERS[api](events)).toEqual({
      text: 'Olá 🌍!',
      args: { at: 'the sea' },
      usage: USAGE[api],
    });
  });

  test('still bills usage that it does not report', async () => {
    const server = await serve({ script: () => ({ text: 'Hello', usage: null }) });
    expect(await (await ask(server, api)).text()).not.toContain('usage');
    expect(server.bill().outputTokens).toBe(2);
  });

  test.each(['length', 'filter'])('says when a reply ended by %s', async (finish) => {
    const server = await serve({ script: () => ({ text: 'Hel', finish }) });
    for (const stream of [false, true]) {
      expect(await (await ask(server, api, { stream })).text()).toContain(ENDINGS[api][finish]);
    }
  });
});

test('an OpenAI chat stream has usage only when asked', async () => {
  const server = await serve({ script: () => 'Hello' });
  const response = await ask(server, 'openai-chat', { stream: true, fields: { stream_options: undefined } });
  expect(await response.text()).not.toContain('usage');
});

test('a DeepSeek model reports cache hits in its own field', async () => {
  const server = await serve({ script: () => ({ usage: { input: 1000, cached: 600 } }) });
  const reply = await replyTo(server, 'openai-chat', { fields: { model: 'deepseek-v4-flash' } });
  expect(reply.usage).toMatchObject({
    prompt_tokens: 1000,
    prompt_cache_hit_tokens: 600,
    prompt_cache_miss_tokens: 400,
  });
});

test('Responses takes tools as an input item, and calls a custom one with free text, as Codex needs', async () => {
  const server = await serve({ script: () => ({ calls: [{ name: 'exec', args: 'text(1 + 1)' }] }) });
  const tools = [{ type: 'namespace', name: 'functions', tools: [{ type: 'custom', name: 'exec' }] }];
  const offer = { type: 'additional_tools', role: 'developer', tools };
  const [call] = (await replyTo(server, 'openai-responses', { more: [offer] })).output;
  const result = { type: 'custom_tool_call_output', call_id: call.call_id, output: '2' };
  await replyTo(server, 'openai-responses', { more: [offer, call, result] });

  expect(call).toMatchObject({ type: 'custom_tool_call', name: 'exec', input: 'text(1 + 1)' });
  expect(server.requests[1]).toMatchObject({
    tools: ['look', 'exec'],
    messages: [{ role: 'user' }, { calls: [{ args: 'text(1 + 1)' }] }, { role: 'tool', text: '2' }],
  });
});
