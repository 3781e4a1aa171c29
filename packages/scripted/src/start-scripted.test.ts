import { describe, expect, test, vi } from 'vitest';
import { APIS, ask, CLIENTS, replyTo, serve } from './testing/client.ts';

const TWO_CALLS = {
  text: 'Looking.',
  calls: [
    { name: 'look', args: { at: 'a' } },
    { name: 'look', args: { at: 'b' } },
  ],
};

describe.each(APIS)('%s', (api) => {
  const client = CLIENTS[api];

  test('gives the script the same conversation as every other API', async () => {
    const server = await serve({
      reasoningState: true,
      script: ({ turn }) => (turn === 0 ? TWO_CALLS : 'Done.'),
    });
    const said = client.said(await replyTo(server, api));
    const response = await ask(server, api, { more: [...said, ...client.results(said)] });

    expect(await response.text()).toContain('Done.');
    expect(server.requests[1]).toMatchObject({
      api,
      model: 'm',
      system: 'Be brief.',
      prompt: 'Hi',
      turn: 1,
      index: 1,
      tools: ['look'],
      maxOutputTokens: 50,
      stream: false,
      messages: [
        { role: 'user', text: 'Hi' },
        { role: 'assistant', ...TWO_CALLS },
        { role: 'tool', text: 'seen' },
        { role: 'tool', text: 'seen' },
      ],
    });
  });

  test('refuses calls with no result, and results with no call, and bills neither', async () => {
    const server = await serve({ script: () => TWO_CALLS });
    const said = client.said(await replyTo(server, api));

    expect((await ask(server, api, { more: said })).status).toBe(400);
    expect((await ask(server, api, { more: client.results(said) })).status).toBe(400);
    expect(server.bill()).toMatchObject({ requests: 1, rejected: 2 });
  });

  test('refuses reasoning state that comes back altered', async () => {
    const server = await serve({ reasoningState: true, script: () => TWO_CALLS });
    const said = client.said(await replyTo(server, api));
    const state = /"(reasoning_content|encrypted_content|signature|thoughtSignature)":"/;
    const altered = JSON.parse(JSON.stringify(said).replace(state, '$&x'));
    const response = await ask(server, api, { more: [...altered, ...client.results(said)] });

    expect(response.status).toBe(400);
    expect(await response.text()).toContain('must be sent back unchanged');
  });

  test('answers a wrong key with a 401 that quotes it', async () => {
    const server = await serve({ key: 'right', script: () => 'Hello' });
    const response = await ask(server, api, { key: 'sk-wrong' });

    expect(response.status).toBe(401);
    expect((await response.json()).error.message).toContain('sk-wrong');
    expect((await ask(server, api, { key: 'right' })).status).toBe(200);
  });

  test.each([
    ['cut', false],
    ['cut', true],
    ['reset', false],
  ])('bills a %s (streamed: %s) that the client cannot read', async (fault, stream) => {
    const server = await serve({ script: () => ({ text: 'Hello', fault, usage: { input: 10, output: 5 } }) });

    await expect(ask(server, api, { stream }).then((response) => response.text())).rejects.toThrow();
    expect(server.bill().usd).toBe(0.00002);
  });
});

test('Anthropic needs max_tokens', async () => {
  const server = await serve({ script: () => 'Hello' });
  const reply = await replyTo(server, 'anthropic', { fields: { max_tokens: undefined } });
  expect(reply.error).toEqual({
    type: 'invalid_request_error',
    message: expect.stringContaining('max_tokens'),
  });
});

test('hangs are billed, and count as open until their clients leave', async () => {
  const server = await serve({ script: () => ({ fault: 'hang', usage: { input: 10, output: 5 } }) });
  const leave = new AbortController();
  const waiting = Promise.allSettled(APIS.map((api) => ask(server, api, { signal: leave.signal })));
  await vi.waitFor(() => expect(server.bill()).toMatchObject({ open: 4, usd: 0.00008 }), 30_000);

  leave.abort();
  await waiting;
  await vi.waitFor(() => expect(server.bill()).toMatchObject({ open: 0, peakConcurrency: 4 }), 30_000);
});

test('a rejection carries its status, code and headers, and costs nothing', async () => {
  const server = await serve({
    script: () => ({
      status: 429,
      error: 'Spent.',
      code: 'insufficient_quota',
      headers: { 'retry-after': '3' },
    }),
  });
  const response = await ask(server, 'openai-chat');

  expect([response.status, response.headers.get('retry-after')]).toEqual([429, '3']);
  expect((await response.json()).error).toMatchObject({ message: 'Spent.', code: 'insufficient_quota' });
  expect(server.bill()).toMatchObject({ usd: 0, requests: 0, rejected: 1 });
});

test('a script that throws gives a 500 with its message', async () => {
  const server = await serve({ script: () => Promise.reject(new Error('no such line')) });
  const response = await ask(server, 'gemini');
  expect([response.status, await response.text()]).toEqual([500, expect.stringContaining('no such line')]);
});

test('with keepRequests off it keeps the bill alone, and serves it', async () => {
  const server = await serve({ keepRequests: false, script: () => 'Hello' });
  await replyTo(server, 'openai-chat');

  expect(server.requests).toEqual([]);
  expect(await (await fetch(`${server.url}/bill`)).json()).toMatchObject({ requests: 1, outputTokens: 2 });
});
