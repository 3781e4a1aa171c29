import { excerpt, fairLimit, type Message, plural } from '@evalq/core';
import type { TrialReport } from '@evalq/report';
import type { TrialEvidence } from '../data/source.ts';

const MOST_MESSAGES = 2000;

/** Longer than any name, id or path that is worth keeping. */
const SHORTEST_EXCERPT = 300;

/** About `limit` characters: the longest texts lose their middles. The same object if it fits. */
export function shortenEvidence(evidence: TrialEvidence, limit: number): TrialEvidence {
  const messages = withoutMiddle(evidence.messages);
  const lengths: number[] = [];
  JSON.stringify({ ...evidence, messages }, (_, value) => {
    if (typeof value === 'string') lengths.push(value.length);
    return value;
  });
  const longest = Math.max(SHORTEST_EXCERPT, fairLimit(lengths, limit));
  if (messages === evidence.messages && lengths.every((length) => length <= longest)) return evidence;

  // Part of a binary file is of no use.
  const { files = [], omitted = [] } = evidence.artifacts ?? {};
  const isKept = (file: (typeof files)[number]) => file.encoding === 'utf8' || file.content.length <= longest;
  const tooLarge = files.filter((file) => !isKept(file));
  const artifacts = evidence.artifacts && {
    files: files.filter(isKept),
    omitted: [...omitted, ...tooLarge.map(({ path }) => ({ path, reason: 'this page has no room for it' }))],
  };
  return withExcerpts({ ...evidence, messages, artifacts }, longest);
}

/** A trial's result, with about `limit` characters of text. The same object if it fits. */
export function shortenResult(result: TrialReport, limit: number): TrialReport {
  const { final = '', error = '', checks } = result;
  const lengths = [final, error, ...checks.map(({ detail = '' }) => detail)].map(({ length }) => length);
  const longest = fairLimit(lengths, limit);
  const mostTests = Math.ceil(limit / 100);
  if (longest === Number.POSITIVE_INFINITY && checks.every(({ tests = [] }) => tests.length <= mostTests))
    return result;
  const cut = (text?: string) => text && excerpt(text, longest);
  return {
    ...result,
    final: cut(result.final),
    error: cut(result.error),
    checks: checks.map((check) => ({
      ...check,
      detail: cut(check.detail),
      tests: check.tests?.slice(0, mostTests),
    })),
  };
}

/** A copy, since an excerpt is a view into its string and would keep all of that in memory. */
function withExcerpts<Value>(value: Value, longest: number): Value {
  return JSON.parse(
    JSON.stringify(value, (_, field) => (typeof field === 'string' ? excerpt(field, longest) : field)),
  );
}

function withoutMiddle(messages: Message[]): Message[] {
  const excess = messages.length - MOST_MESSAGES;
  if (excess <= 0) return messages;
  const note = { role: 'system', text: `[${plural(excess, 'message')} left out]` } as const;
  return messages.toSpliced(MOST_MESSAGES / 2, excess, note);
}
