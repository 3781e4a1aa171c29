import { describe, expect, test } from 'vitest';
import { ASK } from '../testing/harness.ts';
import { FORMATS } from './formats.ts';

const write = (api, messages, provider = 'local') =>
  JSON.parse(JSON.stringify(FORMATS[api].writeRequest({ ...ASK, messages }, { provider, model: 'm' })));

test.each([
  [
    'openai-chat',
    {
      prompt_tokens: 100,
      completion_tokens: 50,
      prompt_tokens_details: { cached_tokens: 30, cache_write_tokens: 10 },
      completion_tokens_details: { reasoning_tokens: 20 },
    },
    [60, 30, 10, 0, 50],
  ],
  [
    'openai-chat',
    { prompt_tokens: 100, completion_tokens: 50, prompt_cache_hit_tokens: 30 },
    [70, 30, 0, 0, 50],
  ],
  ['openai-chat', { prompt_tokens: 100, completion_tokens: 50, total_tokens: 190 }, [100, 0, 0, 0, 90]],
  [
    'openai-responses',
    { input_tokens: 100, output_tokens: 50, input_tokens_details: { cached_tokens: 30 } },
    [70, 30, 0, 0, 50],
  ],
  [
    'anthropic',
    {
      input_tokens: 100,
      output_tokens: 50,
      cache_read_input_tokens: 30,
      cache_creation_input_tokens: 10,
      cache_creation: { ephemeral_1h_input_tokens: 4, ephemeral_5m_input_tokens: 6 },
    },
    [100, 30, 6, 4, 50],
  ],
  [
    'gemini',
    {
      promptTokenCount: 100,
      cachedContentTokenCount: 30,
      toolUsePromptTokenCount: 5,
      candidatesTokenCount: 50,
      thoughtsTokenCount: 20,
      totalTokenCount: 175,
    },
    [75, 30, 0, 0, 70],
  ],
  ['gemini', { promptTokenCount: 100, totalTokenCount: 100 }, [100, 0, 0, 0, 0]],
  ['gemini', { promptTokenCount: 100 }, [100, 0, 0, 0, Number.NaN]],
])('%s counts each token of %j once', (api, usage, [input, cached, cacheWrite, cacheWrite1h, output]) => {
  expect(FORMATS[api].readUsage({ usage, usageMetadata: usage })).toEqual({
    input,
    cached,
    cacheWrite,
    cacheWrite1h,
    output,
  });
});

describe('reasoning goes back as it came, and is no part of the answer', () => {
  const chat = {
    role: 'assistant',
    content: 'a',
    reasoning_content: 'hm',
    tool_calls: [
      { id: 'c', type: 'function', function: { name: 'f', arguments: '{}' }, extra_content: { s: 1 } },
    ],
  };
  const items = [
    { type: 'reasoning', id: 'rs', encrypted_content: 'xx', summary: [] },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'a' }] },
    { type: 'function_call', id: 'fc', call_id: 'c', name: 'f', arguments: '{}' },
  ];
  const content = [
    { type: 'thinking', thinking: 'hm', signature: 'xx' },
    { type: 'text', text: 'a' },
    { type: 'tool_use', id: 'c', name: 'f', input: {} },
  ];
  const parts = [
    { text: 'hm', thought: true },
    { text: 'a' },
    { functionCall: { name: 'f' }, thoughtSignature: 'xx' },
  ];

  test.each([
    ['openai-chat', { choices: [{ message: chat }] }, 'messages', [chat]],
    ['openai-responses', { status: 'completed', output: items }, 'input', items],
    ['anthropic', { content }, 'messages', [{ role: 'assistant', content }]],
    ['gemini', { candidates: [{ content: { parts } }] }, 'contents', [{ role: 'model', parts }]],
  ])('%s', (api, body, field, sentBack) => {
    const { message } = FORMATS[api].readReply(body);
    expect(message).toMatchObject({ text: 'a', calls: [{ name: 'f', arguments: '{}' }] });
    expect(write(api, [...ASK.messages, message])[field].slice(1)).toEqual(sentBack);
  });
});

describe('a given history', () => {
  const call = (id) => ({ id, name: '@coder', arguments: 'exec ls' });
  const result = (call_id) => ({ role: 'tool', call_id, name: '@coder', text: '', is_error: true });
  const history = [
    { role: 'assistant', text: '', calls: [call('a'), call('b')] },
    result('a'),
    result('b'),
    ...ASK.messages,
  ];

  test('for Anthropic alternates from the user, and declares its tools without offering them', () => {
    const body = write('anthropic', history);
    expect(body.messages.map(({ content }) => content.map(({ type }) => type))).toEqual([
      ['text'],
      ['tool_use', 'tool_use'],
      ['tool_result', 'tool_result', 'text'],
    ]);
    expect(body.messages[1].content[0]).toMatchObject({ name: '_coder', input: { input: 'exec ls' } });
    expect(body).toMatchObject({ tools: [{ name: '_coder' }], tool_choice: { type: 'none' } });
  });

  test('has what Gemini and DeepSeek want in place of reasoning', () => {
    expect(write('gemini', history).contents[1].parts[0].thoughtSignature).toBe(
      'skip_thought_signature_validator',
    );
    expect(write('openai-chat', history, 'deepseek').messages[0].reasoning_content).toBe('');
    expect(write('openai-chat', history).messages[0]).not.toHaveProperty('reasoning_content');
  });
});

test('a loose chat server gets back a message that a strict one would take', () => {
  const sentBack = (message) => {
    const reply = FORMATS['openai-chat'].readReply({ choices: [{ message, finish_reason: 'stop' }] });
    return write('openai-chat', [reply.message]).messages[0];
  };
  expect(sentBack({ content: null, tool_calls: [] })).toEqual({ role: 'assistant', content: '' });
  expect(sentBack({ tool_calls: [{ function: { name: 'f', arguments: { a: 1 } } }] }).tool_calls).toEqual([
    { id: 'call_0', type: 'function', function: { name: 'f', arguments: '{"a":1}' } },
  ]);
});

test.each([
  ['openai-chat', { choices: [{ message: { refusal: 'no' }, finish_reason: 'stop' }] }, 'filtered'],
  ['openai-chat', { choices: [{ finish_reason: 'content_filter' }] }, 'filtered'],
  ['openai-responses', { status: 'incomplete', output: [{ type: 'reasoning' }] }, 'output_limit'],
  ['anthropic', { content: [], stop_reason: 'refusal' }, 'filtered'],
  ['anthropic', { content: [], stop_reason: 'end_turn' }, undefined],
  ['gemini', { promptFeedback: { blockReason: 'OTHER' } }, 'filtered'],
  ['gemini', { candidates: [{ finishReason: 'MAX_TOKENS' }] }, 'output_limit'],
])('%s: %j is a reply, cut short by %s', (api, body, cutShort) => {
  const reply = FORMATS[api].readReply(body);
  expect([reply.message.calls, reply.cutShort]).toEqual([[], cutShort]);
});

test('a call that Gemini withholds as malformed still reaches the tool loop', () => {
  const { message } = FORMATS.gemini.readReply({ candidates: [{ finishReason: 'MALFORMED_FUNCTION_CALL' }] });
  expect(message.calls).toMatchObject([{ name: 'malformed_function_call' }]);
});
