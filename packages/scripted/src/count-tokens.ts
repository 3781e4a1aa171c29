import { argsText } from './formats/format.ts';
import type { Completion, Tokens } from './script.ts';

const BYTES_PER_TOKEN = 4;

export const tokensIn = (bytes: number) => Math.max(1, Math.ceil(bytes / BYTES_PER_TOKEN));

/** The usage of a completion: what its script states, and the rest from sizes. */
export function countTokens(completion: Completion, requestTokens: number, outputLimit = Infinity): Tokens {
  const { input, output, cached = 0, cacheWrite = 0, reasoning = 0 } = completion.usage ?? {};
  const replyBytes = (completion.calls ?? []).reduce(
    (bytes, call) => bytes + Buffer.byteLength(call.name + argsText(call.args)),
    Buffer.byteLength(completion.text ?? ''),
  );
  const tokens = {
    input: input ?? Math.max(requestTokens, cached + cacheWrite),
    output: output ?? Math.max(Math.min(tokensIn(replyBytes) + reasoning, outputLimit), reasoning),
    cached,
    cacheWrite,
    reasoning,
  };
  if (cached + cacheWrite > tokens.input || reasoning > tokens.output) {
    throw new Error(
      'usage.input must include cached and cacheWrite, and usage.output must include reasoning',
    );
  }
  return tokens;
}
