import { type ModelRef, modelName } from '@evalq/core';
import type { RequestTry } from '@evalq/models';

const LATENCY_BOUNDS_SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600];

/** What a worker has sent to one model. Each try counts as a request. */
export interface ModelStats extends ModelRef {
  requests: number;
  /** By HTTP status, which is 0 where no reply began. */
  errors: Map<number, number>;
  inputTokens: number;
  outputTokens: number;
  seconds: number;
  /** How many requests took at most so long. */
  latency: { seconds: number; requests: number }[];
}

export class RequestStats {
  private readonly byModel = new Map<string, ModelStats>();

  get all(): ModelStats[] {
    return [...this.byModel.values()];
  }

  add(ref: ModelRef, { status, failed, ms, inputTokens, outputTokens }: RequestTry): void {
    const stats = this.byModel.get(modelName(ref)) ?? this.start(ref);
    const seconds = ms / 1000;
    stats.requests++;
    stats.seconds += seconds;
    stats.inputTokens += inputTokens;
    stats.outputTokens += outputTokens;
    if (failed) stats.errors.set(status, (stats.errors.get(status) ?? 0) + 1);
    for (const bucket of stats.latency) if (seconds <= bucket.seconds) bucket.requests++;
  }

  private start({ provider, model }: ModelRef): ModelStats {
    const latency = LATENCY_BOUNDS_SECONDS.map((seconds) => ({ seconds, requests: 0 }));
    const totals = { requests: 0, inputTokens: 0, outputTokens: 0, seconds: 0 };
    const stats = { provider, model, ...totals, errors: new Map(), latency };
    this.byModel.set(modelName(stats), stats);
    return stats;
  }
}
