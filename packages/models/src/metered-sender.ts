import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, type ModelRef, type Money, modelName, type Price } from '@evalq/core';
import { FORMATS } from './apis/formats.ts';
import type { Endpoint } from './endpoint.ts';
import { acceptedLimitField, RequestFailure, readFailure, wasRejected } from './failure/read-failure.ts';
import { backOff } from './failure/retry-delay.ts';
import { type Json, object, parseJson } from './json.ts';
import type { Meter, ProviderHealth, Reply, ReplyUsage, Settlement, Tally } from './model.ts';
import { costOf, inputTokens, type MaxUsage, maxCostOf, type Usage } from './price/cost.ts';
import type { LimitField } from './providers.ts';
import { readReply } from './read-reply.ts';
import { serialise } from './request-body.ts';
import { droppedInput } from './services/ollama.ts';
import { statedCost, withMaxPrice } from './services/openrouter.ts';
import type { HttpResult } from './transport.ts';

/** Reads the event stream of one try. */
export interface StreamReader {
  feed(chunk: Buffer): void;
  /** The stream as one unstreamed reply or error; undefined where it ended early. */
  finish(): Json | undefined;
  /** Some of it has been passed on, so the request cannot be tried again. */
  readonly begun: boolean;
}

export interface SendOptions {
  api: Api;
  body: Json;
  limit: number;
  headers?: Record<string, string>;
  /** Ends the waits for money, capacity and retries. */
  signal: AbortSignal;
  /** Ends a request in flight; by default `signal` does. */
  flightSignal?: AbortSignal;
  openStream?(): StreamReader;
  onSent?(): void;
  onFailure?(failure: RequestFailure): void;
}

export interface SendResult {
  reply: Reply;
  /** An error status where the provider words a reply that was cut short as an error. */
  status: number;
  body: Json;
  streamed: boolean;
}

export interface SenderSettings {
  ref: ModelRef;
  endpoint: Endpoint;
  price: Price | undefined;
  capped: boolean;
  meter: Meter;
  timeoutMs: number;
  firstBackOffMs: number;
  scrub(text: string): string;
}

const NO_CHARGE: Settlement = { cost: 0, tokens: 0, unconfirmed: false };
const NO_TOKENS = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, reasoningTokens: 0 };

/** The one path to a provider. Every try reserves its worst case before it is sent, and settles once. */
export class MeteredSender {
  readonly tally: Tally = { cost: 0, unconfirmed: 0, ...NO_TOKENS };

  constructor(readonly settings: SenderSettings) {}

  /** Rejects with a `RequestFailure`, or with what the meter or a signal gave. */
  async send(call: SendOptions): Promise<SendResult> {
    const { endpoint, firstBackOffMs } = this.settings;
    let fields = endpoint.limitFields;
    for (let retry = 0; ; ) {
      const stream = call.openStream?.();
      const result = await this.#tryOnce(call, fields, stream, retry);
      if (!(result instanceof RequestFailure)) {
        // Only a success proves that the dropped field was what the server objected to.
        if (fields.length === 1) endpoint.limitFields = fields;
        return result;
      }

      call.onFailure?.(result);
      const field = call.api === 'openai-chat' && fields.length > 1 && acceptedLimitField(result);
      if (field) {
        fields = [field];
        continue;
      }
      if (result.kind !== 'transient' || stream?.begun || retry >= endpoint.provider.maxRetries) {
        if (retry > 0) result.message += ` (after ${retry + 1} tries)`;
        throw result;
      }
      const delay = backOff(retry++, firstBackOffMs, result.response.retryAfterMs);
      await sleep(delay, undefined, { signal: call.signal }).catch(() => call.signal.throwIfAborted());
    }
  }

  async #tryOnce(
    call: SendOptions,
    fields: readonly LimitField[],
    stream: StreamReader | undefined,
    retry: number,
  ): Promise<SendResult | RequestFailure> {
    const { ref, endpoint, price, capped, meter, timeoutMs, scrub } = this.settings;
    const { provider } = endpoint;
    const request =
      capped && price && provider.service === 'openrouter' ? withMaxPrice(call.body, price) : call.body;
    const { text, bound } = serialise(request, call.api, call.limit, fields);
    const amount = price ? maxCostOf(bound, price) : 0;
    const tokens = bound.input + bound.output;
    const post = await endpoint.open(call.api, ref.model);
    call.signal.throwIfAborted();
    const reservation = await meter.reserve(
      { model: ref, amount, tokens, limits: provider.limits, retry },
      call.signal,
    );

    let settlement = NO_CHARGE;
    let health: ProviderHealth | undefined;
    try {
      call.signal.throwIfAborted();
      call.onSent?.();
      const signal = call.flightSignal ?? call.signal;
      const startedAt = Date.now();
      const clock = performance.now();
      // From here on the request is charged in full, unless the provider's answer says otherwise.
      settlement = { cost: amount, tokens, unconfirmed: true };
      const onStream = stream && ((chunk: Buffer) => stream.feed(chunk));
      const outcome = await post({ body: text, headers: call.headers ?? {}, timeoutMs, signal, onStream });
      const ownMs = performance.now() - clock;

      const parsed = outcome.error
        ? undefined
        : outcome.streamed
          ? stream?.finish()
          : parseJson(outcome.text);
      const body = object(parsed);
      const read = readReply(call.api, outcome.status, body, scrub);
      const billed = outcome.status < 300 ? this.#bill(call.api, body, bound, startedAt) : undefined;
      if (!read && wasRejected(outcome)) settlement = NO_CHARGE;
      else if (billed)
        settlement = {
          cost: billed.cost,
          tokens: billed.inputTokens + billed.outputTokens,
          unconfirmed: false,
        };

      if (read) health = { up: true };
      const dropped =
        provider.service === 'ollama' && billed && droppedInput(call.api, request, billed.inputTokens);
      if (dropped) return new RequestFailure('misconfigured', `${modelName(ref)}: ${dropped}`);
      const usage = billed ?? { ...NO_TOKENS, cost: settlement.cost };
      if (read)
        return { reply: { ...read, ownMs, usage }, status: outcome.status, body, streamed: outcome.streamed };
      if (outcome.error) signal.throwIfAborted();
      const failure = readFailure(outcome, parsed, { provider, model: ref.model, scrub });
      settlement = { ...settlement, ...newsForFleet(failure, outcome) };
      health = healthAfter(failure, outcome);
      return failure;
    } finally {
      this.tally.cost += settlement.cost;
      if (settlement.unconfirmed) this.tally.unconfirmed += settlement.cost;
      reservation.settle(settlement, health);
    }
  }

  /** Undefined where the usage is missing or makes no sense. */
  #bill(api: Api, body: Json, bound: MaxUsage, startedAt: number): ReplyUsage | undefined {
    const { provider } = this.settings.endpoint;
    const format = FORMATS[api];
    const reported = format.readUsage(body);
    const input = inputTokens(reported);
    if (input + reported.output === 0 || !Object.values(reported).every(isTokenCount)) return undefined;
    const reasoning = Number(format.reasoningTokens(body));
    const counts = {
      inputTokens: input,
      cachedTokens: reported.cached,
      outputTokens: reported.output,
      reasoningTokens: isTokenCount(reasoning) ? Math.min(reasoning, reported.output) : 0,
    };
    for (const kind of Object.keys(counts) as (keyof typeof counts)[]) this.tally[kind] += counts[kind];
    // Only Anthropic's own format says how long a cache write is kept.
    const unsplit = bound.longCache && api !== 'anthropic';
    const usage = unsplit ? { ...reported, cacheWrite: 0, cacheWrite1h: reported.cacheWrite } : reported;
    const stated = provider.service === 'openrouter' ? statedCost(body) : 0;
    return { ...counts, cost: Math.max(this.#cost(usage, startedAt), stated) };
  }

  /** Providers differ on whether a request's start or its end decides the rate, so the dearer one counts. */
  #cost(usage: Usage, startedAt: number): Money {
    const { price } = this.settings;
    if (!price) return 0;
    const atStart = costOf(usage, price, startedAt);
    return price.periods ? Math.max(atStart, costOf(usage, price, Date.now())) : atStart;
  }
}

/** No request holds a billion tokens; such a count would also take the ledger past exact integers. */
function isTokenCount(value: number): boolean {
  return Number.isInteger(value) && value >= 0 && value < 1e9;
}

/** These come from a server that is down, overloaded or rate-limiting, whatever it is asked. */
const UNAVAILABLE = [429, 502, 503, 529];

function healthAfter({ kind, message }: RequestFailure, { sent, status }: HttpResult): ProviderHealth {
  if (kind !== 'transient') return { up: true };
  return { up: false, cause: message, mayBeRequestsFault: sent && !UNAVAILABLE.includes(status) };
}

function newsForFleet(
  failure: RequestFailure,
  { status }: HttpResult,
): Pick<Settlement, 'refusal' | 'pauseMs'> {
  if (failure.kind === 'refusal') return { refusal: failure.message };
  const pauseMs = failure.response.retryAfterMs;
  return (status === 429 || status === 402) && pauseMs ? { pauseMs } : {};
}
