import { asText, fairLimit, plural, type ToolCall, type TranscriptEntry } from '@evalq/core';

// A record passes through Redis and stays on disk, so it holds excerpts. Checks have seen everything.

const FINAL_CHARS = 32_000;
const ENTRY_CHARS = 16_000;
const TRANSCRIPT_CHARS = 256_000;
const TRANSCRIPT_ENTRIES = 500;
const ARGUMENT_CHARS = 2000;
const ALL_ARGUMENT_CHARS = 64_000;
const CALLS = 500;
const NAME_CHARS = 200;

/** The start and the end, about `limit` characters in all, and how much lay between. */
export function excerpt(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const start = text.slice(0, half).replace(/[\ud800-\udbff]$/, '');
  const end = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, '');
  return `${start}\n[${plural(text.length - start.length - end.length, 'character')} left out]\n${end}`;
}

export function boundFinal(final: string): string {
  return excerpt(final, FINAL_CHARS);
}

export function boundCalls(calls: readonly ToolCall[]): ToolCall[] {
  const kept = calls.slice(0, CALLS);
  const sizes = kept.map((call) => asText(call.args).length);
  const limit = Math.min(fairLimit(sizes, ALL_ARGUMENT_CHARS), ARGUMENT_CHARS);
  return kept.map((call) => boundCall(call, limit));
}

export function boundTranscript(transcript: readonly TranscriptEntry[]): TranscriptEntry[] {
  const kept = withoutMiddle(transcript);
  const sizes = kept.flatMap((entry) =>
    entry.role === 'tool' ? [entry.result.length, asText(entry.call.args).length] : [entry.text.length],
  );
  const limit = Math.min(fairLimit(sizes, TRANSCRIPT_CHARS), ENTRY_CHARS);
  return kept.map((entry) =>
    entry.role === 'tool'
      ? { ...entry, call: boundCall(entry.call, limit), result: excerpt(entry.result, limit) }
      : { ...entry, text: excerpt(entry.text, limit) },
  );
}

function withoutMiddle(transcript: readonly TranscriptEntry[]): readonly TranscriptEntry[] {
  const excess = transcript.length - TRANSCRIPT_ENTRIES;
  if (excess <= 0) return transcript;
  const note = { role: 'system', text: `[${plural(excess, 'message')} left out]` } as const;
  return transcript.toSpliced(TRANSCRIPT_ENTRIES / 2, excess, note);
}

function boundCall(call: ToolCall, limit: number): ToolCall {
  return {
    ...call,
    raw_args: undefined,
    name: excerpt(call.name, NAME_CHARS),
    args: boundArguments(call, limit),
  };
}

/** Keeps the shape where shortening the values is enough, so that a long `content` leaves `path` readable. */
function boundArguments(call: ToolCall, limit: number): unknown {
  const text = asText(call.args);
  if (text.length <= limit) return call.args;
  const entries = typeof call.args === 'object' && call.args ? Object.entries(call.args) : [];
  const shortened = Object.fromEntries(
    entries.map(([key, value]) => [
      key,
      typeof value === 'string' ? excerpt(value, limit / entries.length) : value,
    ]),
  );
  const fits =
    entries.length > 0 && !Array.isArray(call.args) && JSON.stringify(shortened).length <= 2 * limit;
  return fits ? shortened : excerpt(text, limit);
}
