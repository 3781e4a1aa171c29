import { fromUsd, messageOf, type TranscriptEntry, TrialFault } from '@evalq/core';
import type { Sandbox } from '@evalq/sandbox';
import type { Activity } from '../activity.ts';
import { isShallow, parseArguments } from '../tools/parse-arguments.ts';
import type { AgentRecord } from './record-schema.ts';

/** In the agent's home. */
export const RECORD_FILE = '.evalq-record.json';

const MAX_BYTES = 8 * 1024 * 1024;

const ROLES = new Map<string, 'system' | 'user' | 'assistant'>([
  ['system', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['gpt', 'assistant'],
]);

/** What the agent wrote about itself, if anything. A fault is given, not thrown: a crash explains more. */
export async function readRecord(
  sandbox: Sandbox,
  variable: string,
): Promise<AgentRecord | TrialFault | undefined> {
  const fault = (why: string) => new TrialFault('candidate', `the agent's record at $${variable} ${why}`);
  const file = await sandbox.read('home', RECORD_FILE, MAX_BYTES);
  if (file.kind === 'missing') return undefined;
  if (file.kind !== 'file') return fault('is not a readable file');
  if (file.truncated) return fault('is over 8 MiB');

  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(file.content));
  } catch (error) {
    return fault(`is not JSON: ${messageOf(error)}`);
  }
  if (!isShallow(json)) return fault('is nested too deeply');
  const { recordSchema } = await import('./record-schema.ts');
  const { data, error } = recordSchema.safeParse(json);
  const issue = error?.issues[0];
  return issue ? fault(`is not valid: ${issue.path.join('.') || 'the top level'}: ${issue.message}`) : data;
}

/** Its calls join the observed ones. Its figures and transcript are used only where no gateway saw any. */
export function applyRecord(activity: Activity, record: AgentRecord): void {
  if (activity.claimed) {
    activity.turns = record.turns ?? null;
    activity.claimed = {
      cost: typeof record.cost_usd === 'number' ? fromUsd(record.cost_usd) : undefined,
      inputTokens: record.input_tokens ?? undefined,
      outputTokens: record.output_tokens ?? undefined,
    };
    addTranscript(activity.transcript, record.transcript);
  }
  for (const { name, args } of record.tool_calls ?? []) {
    const call = {
      name,
      args: typeof args === 'string' ? parseArguments(args) : (args ?? {}),
      self_reported: true as const,
    };
    activity.toolCalls.push(call);
    activity.transcript.push({ role: 'tool', call, result: '' });
  }
}

function addTranscript(transcript: TranscriptEntry[], claimed: AgentRecord['transcript']): void {
  const given = transcript.map((entry) => entry.role !== 'tool' && entry.text);
  const entries = typeof claimed === 'string' ? [{ role: 'assistant', text: claimed }] : (claimed ?? []);
  for (const { role: spelled, text } of entries) {
    const role = ROLES.get(spelled.toLowerCase());
    if (role && text && (role === 'assistant' || !given.includes(text))) transcript.push({ role, text });
  }
}
