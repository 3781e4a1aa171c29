import { z } from 'zod';

const count = z.number().int().min(0).max(1e12).nullish();

/** `{role, text}`, `{role, content}` or ShareGPT's `{from, value}`. Content that is not text is passed over. */
const message = z.record(z.string(), z.unknown()).transform((entry) => {
  const text = entry.text ?? entry.content ?? entry.value;
  const role = entry.role ?? entry.from;
  return { role: typeof role === 'string' ? role : '', text: typeof text === 'string' ? text : '' };
});

/** Every key is optional, and keys that are not listed are ignored. */
export const recordSchema = z.object({
  final: z.string().nullish(),
  context: z.unknown().optional(),
  tool_calls: z
    .array(z.object({ name: z.string(), args: z.unknown().optional(), result: z.unknown().optional() }))
    .max(10_000)
    .nullish(),
  turns: count,
  input_tokens: count,
  output_tokens: count,
  cost_usd: z.number().min(0).max(10_000).nullish(),
  error: z.string().nullish(),
  transcript: z.union([z.string(), z.array(message).max(10_000)]).nullish(),
});

export type AgentRecord = z.infer<typeof recordSchema>;
