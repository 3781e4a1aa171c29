import { unescape as decode } from 'node:querystring';
import { connect, post } from '@evalq/models/transport';
import type { Notice } from '@evalq/queue';
import type { Webhook } from './webhooks.ts';

export interface Failure {
  /** In evalq's own words: the messages of Node and of the endpoint can repeat the address. */
  problem: string;
  /** Another try would be refused too. */
  final?: boolean;
  retryAfterMs?: number;
}

/** One try, which gives nothing if the notice was delivered. It never rejects, and follows no redirect. */
export async function postNotice(
  { url: address, proxy, problem = '' }: Webhook,
  { id, body }: Notice,
  limits: { timeoutMs: number; signal: AbortSignal },
): Promise<Failure | undefined> {
  if (!address) return { problem };
  const { origin, pathname, search, username, password } = new URL(address);
  const login = username && Buffer.from(decode(`${username}:${password}`)).toString('base64');
  const headers = {
    'content-type': 'application/json; charset=utf-8',
    'user-agent': 'evalq',
    'idempotency-key': id,
    ...(login && { authorization: `Basic ${login}` }),
  };
  const dispatcher = await connect({ baseUrl: origin, proxy }).catch(() => undefined);
  if (!dispatcher) return { problem: 'the proxy in HTTPS_PROXY or HTTP_PROXY cannot be used' };
  const reply = await post(dispatcher, origin, { path: pathname + search, headers, body, ...limits });
  dispatcher.destroy().catch(() => {});

  const { status, text, error } = reply;
  if (status >= 200 && status < 300) return undefined;
  if (status === 0) {
    const code = (error as NodeJS.ErrnoException | undefined)?.code;
    return {
      problem: typeof code === 'string' ? `the connection failed (${code})` : 'it did not answer in time',
    };
  }
  // Slack gives its reason as one word, such as channel_is_archived.
  const reason = /^[a-z_]{1,40}$/.test(text) && !address.includes(text) ? ` (${text})` : '';
  return {
    problem: `it answered HTTP ${status}${reason}`,
    final: status < 500 && ![408, 425, 429].includes(status),
    retryAfterMs: Number(reply.headers['retry-after']) * 1000 || undefined,
  };
}
