import { asText, isObject, plural } from '@evalq/core';
import type { TrialReport } from '../report.ts';

export interface Turn {
  role: 'system' | 'user' | 'assistant' | 'reasoning' | 'context' | 'tool';
  heading: string;
  /** A tool call's arguments. */
  args?: string;
  text: string;
  images?: ShownImage[];
}

type ShownImage = NonNullable<NonNullable<TrialReport['transcript']>[number]['images']>[number];

/** A trial's transcript as a reader sees it; without one, its answer. */
export function conversationOf({
  transcript = [],
  final,
}: Pick<TrialReport, 'transcript' | 'final'>): Turn[] {
  const turns = transcript.flatMap((entry): Turn | Turn[] => {
    const given = entry.given && 'given';
    const shown = entry.images && { images: entry.images };
    if (entry.role !== 'tool') {
      const turn = { role: entry.role, heading: noted(entry.role, [given]), text: entry.text, ...shown };
      const before = [
        { role: 'context' as const, heading: 'context (not part of the answer)', text: entry.context ?? '' },
        { role: 'reasoning' as const, heading: 'reasoning (not graded)', text: entry.reasoning ?? '' },
      ].filter(({ text }) => text);
      return entry.text || before.length === 0 ? [...before, turn] : before;
    }
    const { name, args, exit_code, denied, self_reported } = entry.call;
    const notes = [
      given,
      exit_code !== undefined && `exit ${exit_code}`,
      denied !== undefined && `denied: ${denied}`,
      self_reported && 'self-reported',
    ];
    return {
      role: 'tool',
      heading: noted(`tool ${name}`, notes),
      args: argumentLines(args),
      text: entry.result,
      ...shown,
    };
  });
  // An agent's answer is its stdout, which need not be its model's last reply.
  const repeated = turns.findLast(({ role }) => role === 'assistant')?.text.trim() === final?.trim();
  return final && !repeated ? [...turns, { role: 'assistant', heading: 'answer', text: final }] : turns;
}

export function imageNote({ media_type, bytes }: ShownImage): string {
  return `[${media_type}, ${plural(bytes, 'byte')}]`;
}

/** A failed command's detail ends with the end of its output, which the whole output then replaces. */
export function checkDetail({ kind, detail = '', output }: TrialReport['checks'][number]): string {
  if (!output) return detail;
  return [kind === 'command' ? detail.split('\n', 1)[0] : detail, output].filter(Boolean).join('\n');
}

/** A line for each argument, with text unquoted so that a command or a file reads as it was written. */
function argumentLines(args: unknown): string {
  if (!isObject(args)) return asText(args);
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${asText(value).trimEnd().replaceAll('\n', '\n  ')}`)
    .join('\n');
}

function noted(heading: string, notes: (string | false | undefined)[]): string {
  const present = notes.filter(Boolean);
  return present.length > 0 ? `${heading} (${present.join(', ')})` : heading;
}
