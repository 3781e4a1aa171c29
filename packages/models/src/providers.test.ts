import { UsageError } from '@evalq/core';
import { expect, test } from 'vitest';
import { findPrice } from './price/find-price.ts';
import { defaultModel, resolveProviders } from './providers.ts';

const custom = (settings, env = {}) =>
  resolveProviders(
    { local: { api: 'openai-chat', base_url: 'https://models.example', ...settings } },
    env,
  ).get('local');

test('a provider is ready with its key, or where it needs none', () => {
  const providers = resolveProviders({}, { OPENAI_API_KEY: ' sk-1\n', GEMINI_API_KEY: '' });
  expect([...providers.values()].filter(({ ready }) => ready).map(({ name }) => name)).toEqual([
    'openai',
    'ollama',
  ]);
  expect(providers.get('openai').key).toBe('sk-1');
  expect(custom({}).ready).toBe(true);
  expect(custom({ api_key_env: 'K' })).toMatchObject({ ready: false, keyEnv: 'K' });
});

test('evalq.yaml goes before the environment, and that before the built-in value', () => {
  const env = { OPENAI_BASE_URL: 'http://env.example', DEEPSEEK_BASE_URL: 'http://env.example' };
  const providers = resolveProviders({ openai: { base_url: 'http://file.example', max_concurrent: 2 } }, env);
  expect(providers.get('openai')).toMatchObject({
    baseUrl: 'http://file.example',
    limits: { max_concurrent: 2 },
  });
  expect(providers.get('deepseek').baseUrl).toBe('http://env.example');
});

test('each server gets the limit field that it reads, and an unknown one gets both', () => {
  const providers = resolveProviders({}, {});
  expect(providers.get('openai').limitFields).toEqual(['max_completion_tokens']);
  expect(providers.get('deepseek').limitFields).toEqual(['max_tokens']);
  const redirected = resolveProviders({}, { OPENAI_BASE_URL: 'https://models.example/v1' }).get('openai');
  expect(redirected.limitFields).toEqual(['max_tokens', 'max_completion_tokens']);
  expect(custom({}).limitFields).toEqual(['max_tokens', 'max_completion_tokens']);
  expect(custom({ base_url: 'https://api.openai.com/v1' }).limitFields).toEqual(['max_completion_tokens']);
  expect(custom({ output_limit_field: 'max_tokens' }).limitFields).toEqual(['max_tokens']);
});

test.each([
  [{ api: undefined }, /needs both api and base_url/],
  [{ base_url: 'localhost:8080' }, /not an http or https URL/],
  [{ base_url: 'https://me:secret@models.example' }, /user name or password/],
])('%j is a usage error', (settings, message) => {
  expect(() => custom(settings)).toThrow(UsageError);
  expect(() => custom(settings)).toThrow(message);
});

test('a proxy serves its own scheme, and never loopback', () => {
  const env = { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY: '.internal' };
  expect(custom({}, env).proxy).toEqual({ url: 'http://proxy.example:3128', except: '.internal' });
  for (const base_url of [
    'http://models.example',
    'https://localhost',
    'https://127.0.0.2',
    'https://[::1]:1',
  ])
    expect(custom({ base_url }, env).proxy).toBeUndefined();
});

test('a default model comes from the environment, else it is a built-in one with a price', async () => {
  expect(defaultModel('my-server', { MY_SERVER_MODEL_ID: 'x' })).toBe('x');
  expect(defaultModel('ollama', {})).toBeUndefined();
  for (const provider of ['openai', 'anthropic', 'gemini', 'deepseek'])
    expect(await findPrice({ provider, model: defaultModel(provider, {}) }, {})).toMatchObject({
      source: 'library',
    });
});
