import { asText, excerpt, fairLimit, plural, type ToolCall, type TranscriptEntry } from '@evalq/core';

const ENTRY_CHARS = 16_000;
const TRANSCRIPT_CHARS = 256_000;
const TRANSCRIPT_ENTRIES = 500;
const NAME_CHARS = 200;

interface Conversation {
  final: string;
  transcript: TranscriptEntry[];
}

/** As much of one trial as the report page shows. An answer that ends the transcript is not repeated in `final`. */
export function excerptTranscript({ final, transcript }: Conversation): {
  final?: string;
  transcript: TranscriptEntry[];
} {
  const kept = withoutMiddle(transcript);
  const sizes = kept.flatMap((entry) => {
    if (entry.role === 'tool') return [entry.result.length, asText(entry.call.args).length];
    if (entry.role !== 'assistant') return [entry.text.length];
    return [entry.text, entry.reasoning, entry.context].map((text) => text?.length ?? 0);
  });
  const limit = Math.min(fairLimit(sizes, TRANSCRIPT_CHARS), ENTRY_CHARS);
  const shorten = (entry: TranscriptEntry): TranscriptEntry => {
    if (entry.role === 'tool') {
      return { ...entry, call: boundCall(entry.call, limit), result: excerpt(entry.result, limit) };
    }
    const reasoning = entry.role === 'assistant' && entry.reasoning;
    const context = entry.role === 'assistant' && entry.context;
    return {
      ...entry,
      text: excerpt(entry.text, limit),
      ...(reasoning && { reasoning: excerpt(reasoning, limit) }),
      ...(context && { context: excerpt(context, limit) }),
    };
  };
  const last = transcript.at(-1);
  const isRepeated = last?.role === 'assistant' && last.text === final;
  return { final: isRepeated ? undefined : excerpt(final, limit), transcript: kept.map(shorten) };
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
