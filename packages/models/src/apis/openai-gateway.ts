import type { Json } from '../json.ts';
import type { GatewayFormat, Route } from './gateway-format.ts';

// What OpenAI's two APIs have in common.

export function openaiRoute(method: string, { pathname }: URL, endpoint: string): Route | undefined {
  const path = pathname.replace(/^\/v1(?=\/)/, '');
  if (method === 'POST' && path === endpoint) return { action: 'generate' };
  if (method !== 'GET') return undefined;
  const card = (id: string) => ({ id, object: 'model', created: 0, owned_by: 'evalq' });
  if (path === '/models') return { action: 'answer', answer: (id) => ({ object: 'list', data: [card(id)] }) };
  return path.startsWith('/models/') ? { action: 'answer', answer: card } : undefined;
}

export const openaiEnvironment: GatewayFormat['environment'] = (origin, token) => {
  const baseUrl = `${origin}/v1`;
  return { baseUrl, env: { OPENAI_BASE_URL: baseUrl, OPENAI_API_BASE: baseUrl, OPENAI_API_KEY: token } };
};

export function openaiError(status: number, message: string): Json {
  const type = status >= 500 ? 'server_error' : status === 429 ? 'rate_limit_error' : 'invalid_request_error';
  const code = status === 401 ? 'invalid_api_key' : status === 402 ? 'insufficient_quota' : null;
  return { error: { message, type, param: null, code } };
}

export function isSystemRole(role: unknown): boolean {
  return role === 'system' || role === 'developer';
}
