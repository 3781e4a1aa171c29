import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { messageOf, UsageError } from '@evalq/core';
import type { Source } from '../../data/source.ts';
import { hasLoopbackHost, type Token } from './access.ts';
import { QUERIES } from './queries.ts';
import { signInPage } from './sign-in-page.ts';

export interface Site {
  source: Source;
  page: { html: string; policy: string };
  /** Without one, only requests for a loopback name are answered. */
  token?: Token;
}

export interface Reply {
  status: number;
  headers: OutgoingHttpHeaders;
  body: string;
}

const LARGEST_FORM_BYTES = 4096;

/** All that a model wrote leaves as JSON under this policy, so it cannot run even if it is opened as a page. */
const COMMON_HEADERS = {
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'; sandbox",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

export async function respond({ source, page, token }: Site, request: IncomingMessage): Promise<Reply> {
  const [path = '', query] = (request.url ?? '').split(/\?(.*)/s);
  const parameters = new URLSearchParams(query);
  if (!token && !hasLoopbackHost(request))
    return refusal(403, 'This viewer answers only as localhost. To use another name, set EVALQ_VIEW_TOKEN.');
  if (path === '/healthz') return reply(200, 'text/plain', 'ok\n');

  if (token && path === '/') {
    const given = request.method === 'POST' ? await postedToken(request) : parameters.get('token');
    // The token leaves the address, which can then be shared.
    if (token.is(given))
      return reply(303, 'text/plain', '', { location: './', 'set-cookie': token.cookieFor(request) });
    if (given !== null || !token.admits(request)) return document(401, signInPage(given !== null));
  }
  if (token && !token.admits(request))
    return refusal(401, 'This viewer needs its token. Reload the page to enter it.');
  if (request.method !== 'GET' && request.method !== 'HEAD')
    return refusal(405, 'The viewer is read-only.', { allow: 'GET, HEAD' });
  if (path === '/') return document(200, page);
  const method = /^\/api\/(\w+)$/.exec(path)?.[1] ?? '';
  if (!Object.hasOwn(QUERIES, method)) return refusal(404, 'There is no such address.');
  return answer(source, method as keyof Source, parameters.get('q') ?? '{}');
}

async function answer(source: Source, method: keyof Source, json: string): Promise<Reply> {
  let query: unknown;
  try {
    query = JSON.parse(json);
  } catch {
    return refusal(400, 'q is not JSON.');
  }
  const { data, error } = QUERIES[method].safeParse(query);
  if (error)
    return refusal(400, error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  try {
    return reply(200, 'application/json', JSON.stringify(await source[method](data as never)));
  } catch (error) {
    return refusal(error instanceof UsageError ? 404 : 500, messageOf(error));
  }
}

async function postedToken(request: IncomingMessage): Promise<string> {
  const fits = Number(request.headers['content-length']) <= LARGEST_FORM_BYTES;
  return (fits && new URLSearchParams(await readText(request)).get('token')?.trim()) || '';
}

function reply(status: number, type: string, body: string, headers: OutgoingHttpHeaders = {}): Reply {
  return {
    status,
    body,
    headers: { ...COMMON_HEADERS, 'content-type': `${type}; charset=utf-8`, ...headers },
  };
}

function document(status: number, { html, policy }: Site['page']): Reply {
  return reply(status, 'text/html', html, { 'content-security-policy': `${policy}; frame-ancestors 'none'` });
}

function refusal(status: number, error: string, headers?: OutgoingHttpHeaders): Reply {
  return reply(status, 'application/json', JSON.stringify({ error }), headers);
}
