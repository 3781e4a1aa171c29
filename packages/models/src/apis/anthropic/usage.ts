import { type Json, object, objects } from '../../json.ts';
import type { Usage } from '../../price/cost.ts';
import { count, optionalCount } from '../shared.ts';

/** Iterations of these types are billed on top of the reply's own counts. */
const BILLED_APART: unknown[] = ['compaction', 'advisor_message'];

export function readAnthropicUsage(body: Json): Usage {
  const usage = object(body.usage);
  const iterations = objects(usage.iterations);
  const withExtras = [usage, ...iterations.filter(({ type }) => BILLED_APART.includes(type))].map(readCounts);
  // The sum of all iterations also covers kinds that are not known here, such as an attempt before a fallback.
  const itemised = iterations.map(readCounts);
  const total = (kind: keyof Usage) =>
    Math.max(...[withExtras, itemised].map((parts) => parts.reduce((sum, part) => sum + part[kind], 0)));
  return {
    input: total('input'),
    cached: total('cached'),
    cacheWrite: total('cacheWrite'),
    cacheWrite1h: total('cacheWrite1h'),
    output: total('output'),
  };
}

function readCounts(usage: Json): Usage {
  const split = object(usage.cache_creation);
  const cacheWrite1h = optionalCount(split.ephemeral_1h_input_tokens);
  return {
    input: count(usage.input_tokens),
    cached: optionalCount(usage.cache_read_input_tokens),
    cacheWrite: Math.max(
      optionalCount(usage.cache_creation_input_tokens) - cacheWrite1h,
      optionalCount(split.ephemeral_5m_input_tokens),
    ),
    cacheWrite1h,
    output: count(usage.output_tokens),
  };
}
