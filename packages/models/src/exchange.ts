import type { Api, ModelRef, Money, Price } from '@evalq/core';
import type { Endpoint } from './endpoint.ts';
import type { RequestFailure } from './failure/read-failure.ts';
import type { Json } from './json.ts';
import type { Meter, Reply, ReplyUsage, RequestObserver } from './model.ts';
import type { HttpResult } from './transport.ts';

export const NO_TOKENS = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, reasoningTokens: 0 };

export interface SenderSettings {
  ref: ModelRef;
  endpoint: Endpoint;
  price: Price | undefined;
  capped: boolean;
  meter: Meter;
  observe?: RequestObserver;
  timeoutMs: number;
  firstBackOffMs: number;
  scrub(text: string): string;
}

export interface ModelCall {
  api: Api;
  body: Json;
  limit: number;
}

/** Reads the event stream of one try. */
export interface StreamReader {
  feed(chunk: Buffer): void;
  /** The stream as one unstreamed reply or error; undefined where it ended early. */
  finish(): Json | undefined;
  /** Some of it has been passed on, so the request cannot be tried again. */
  readonly begun: boolean;
}

/** One try as the metered sender sees it: what to send, its worst case, and how to read what comes back. */
export interface Exchange {
  text: string;
  amount: Money;
  tokens: number;
  read(
    outcome: HttpResult,
    startedAt: number,
  ): {
    parsed: unknown;
    read?: Omit<Reply, 'ownMs' | 'usage'>;
    billed?: ReplyUsage;
    /** Why a reply that the server took for a success must not be graded. */
    unusable?: RequestFailure;
  };
}
