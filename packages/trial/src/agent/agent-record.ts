import { posix } from 'node:path';
import { asText, fromUsd, isShallow, type Message, messageOf, splitReasoning, TrialFault } from '@evalq/core';
import type { Directory, Sandbox } from '@evalq/sandbox';
import { limitFault } from '../blame.ts';
import type { EvidenceRecorder } from '../candidates/evidence-recorder.ts';
import type { AgentRecord } from './record-schema.ts';

/** In the agent's home. */
export const RECORD_FILE = '.evalq-record.json';

/** For each of an agent's record, its stdout and its stderr. */
export const MAX_AGENT_BYTES = 24 * 1024 * 1024;

const ROLES = new Map<string, 'system' | 'user' | 'assistant'>([
  ['system', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['gpt', 'assistant'],
]);

const RESULT_ROLES = /^(tool|function|tool_result|function_response|observation)$/i;

/** What the agent wrote about itself, if anything. A fault is given, not thrown: a crash explains more. */
export async function readRecord(
  sandbox: Sandbox,
  home: Directory,
  variable: string,
): Promise<AgentRecord | TrialFault | undefined> {
  const record = `the agent's record at $${variable}`;
  const fault = (why: string) => new TrialFault('candidate', `${record} ${why}`);
  const file = await sandbox.read(home, RECORD_FILE, MAX_AGENT_BYTES);
  if (file.kind === 'missing') return undefined;
  if (file.kind !== 'file') return fault('is not a readable file');
  if (file.truncated) return limitFault(`${record} is over ${MAX_AGENT_BYTES >> 20} MiB`);

  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(file.content));
  } catch (error) {
    return fault(`is not JSON: ${messageOf(error)}`);
  }
  if (!isShallow(json)) return limitFault(`${record} is nested over 64 levels deep`);
  const { recordSchema } = await import('./record-schema.ts');
  const { data, error } = recordSchema.safeParse(json);
  const issue = error?.issues[0];
  if (issue?.code === 'too_big' && issue.origin === 'array') {
    return limitFault(`${record} has over ${issue.maximum} entries in ${issue.path.join('.')}`);
  }
  return issue ? fault(`is not valid: ${issue.path.join('.') || 'the top level'}: ${issue.message}`) : data;
}

/** So that the next step's agent is not credited with it. */
export async function removeRecord(sandbox: Sandbox, homePath: string, timeoutMs: number): Promise<void> {
  await sandbox.run({ argv: ['/bin/rm', '-rf', '--', posix.join(homePath, RECORD_FILE)], timeoutMs });
}

/**
 * Its calls join the observed ones. Its figures and transcript are used only where no gateway saw any. Gives the
 * context of the answer: the record's own, and any tool results that cannot be matched with their calls.
 */
export function applyRecord(recorder: EvidenceRecorder, record: AgentRecord): unknown {
  if (recorder.claimed) {
    recorder.turns = record.turns ?? null;
    recorder.claimed = {
      cost: typeof record.cost_usd === 'number' ? fromUsd(record.cost_usd) : undefined,
      inputTokens: record.input_tokens ?? undefined,
      outputTokens: record.output_tokens ?? undefined,
    };
    addTranscript(recorder.messages, record.transcript);
  }
  const calls = (record.tool_calls ?? []).map(({ name, args }, index) => ({
    id: `reported-${index + 1}`,
    name,
    arguments: asText(args ?? {}),
    self_reported: true as const,
  }));
  if (calls.length > 0) recorder.messages.push({ role: 'assistant', text: '', calls });

  const transcript = recorder.claimed && Array.isArray(record.transcript) ? record.transcript : [];
  const said = transcript.filter(({ role }) => RESULT_ROLES.test(role)).map(({ text }) => text);
  const isPaired = said.length === calls.length;
  const results = calls.map(({ id, name }, index) => {
    const result = record.tool_calls?.[index]?.result ?? (isPaired ? said[index] : undefined);
    if (result !== undefined)
      recorder.messages.push({ role: 'tool', call_id: id, name, text: asText(result) });
    return result;
  });
  const unmatched = said.filter((text) => text && !results.includes(text));
  const context = record.context ?? undefined;
  return unmatched.length > 0 ? [context ?? [], unmatched].flat() : context;
}

function addTranscript(messages: Message[], claimed: AgentRecord['transcript']): void {
  const given = messages.map(({ text }) => text);
  const entries = typeof claimed === 'string' ? [{ role: 'assistant', text: claimed }] : (claimed ?? []);
  for (const { role: spelled, text } of entries) {
    const role = text ? ROLES.get(spelled.toLowerCase()) : undefined;
    if (role === 'assistant') messages.push({ role, ...splitReasoning(text), calls: [] });
    else if (role && !given.includes(text)) messages.push({ role, text });
  }
}
