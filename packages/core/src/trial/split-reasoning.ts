interface Delimiters {
  open: string;
  close: string;
  /** Also an ordinary name in XML, so it opens reasoning only at the start of a reply. */
  leadingOnly?: true;
}

const DELIMITERS: Delimiters[] = [
  { open: '<think>', close: '</think>' },
  { open: '<thinking>', close: '</thinking>' },
  { open: '<thought>', close: '</thought>', leadingOnly: true },
  { open: '<reasoning>', close: '</reasoning>', leadingOnly: true },
  { open: '<seed:think>', close: '</seed:think>' },
  { open: '<mm:think>', close: '</mm:think>' },
  { open: '[think]', close: '[/think]', leadingOnly: true },
  { open: '◁think▷', close: '◁/think▷' },
  { open: '<|begin_of_thought|>', close: '<|end_of_thought|>' },
  { open: '<|start_thinking|>', close: '<|end_thinking|>' },
  { open: '<|channel>thought', close: '<channel|>' },
  { open: '<|channel|>analysis<|message|>', close: '<|end|><|start|>assistant<|channel|>final<|message|>' },
];

const pattern = (tag: string) => tag.replace(/[|[\]]/g, '\\$&');
const TAG = DELIMITERS.flatMap(({ open, close }) => [open, close].map(pattern)).join('|');
const HAS_TAG = new RegExp(TAG, 'i');

/** How much text on each side of a tag is read to tell a use from a mention. */
const CONTEXT = 200;

/** A sentence whose subject is the tag: "<think> is…", "<think> tags hold…". */
const SUBJECT =
  /^ (is|are|was|and|or|tags?|blocks?|elements?|tokens?|marks|means|opens|starts|begins|closes|ends)\b/;

export interface SplitReply {
  /** The answer alone. Empty where the reply ended inside its reasoning. */
  text: string;
  reasoning?: string;
}

/**
 * Separates the reasoning that a model wrote between tags from its answer. The opening tag may be missing, as
 * some chat templates put it in the prompt. Tags in code, in quotes or inside a sentence stay in the answer,
 * and a reply with no reasoning comes back unchanged.
 */
export function splitReasoning(reply: string): SplitReply {
  if (!HAS_TAG.test(reply)) return { text: reply };
  const answer: string[] = [];
  const thoughts: string[] = [];
  const mentioned = new Set<Delimiters>();
  const tokens = new RegExp(`${TAG}|\`+|~{3,}`, 'gi');
  const unclosedFences = new Set<string>();
  let from = 0;
  let atStart = true;

  for (let match = tokens.exec(reply); match; match = tokens.exec(reply)) {
    const token = match[0].toLowerCase();
    const end = tokens.lastIndex;
    const tag = DELIMITERS.find(({ open, close }) => token === open || token === close);
    const before = reply.slice(Math.max(from, match.index - CONTEXT), match.index);
    const after = reply.slice(end, end + CONTEXT);
    const leading: boolean = atStart && reply.slice(from, match.index).trim() === '';
    atStart = false;

    if (!tag) {
      tokens.lastIndex = endOfCode(reply, token, end, unclosedFences);
    } else if (token === tag.close) {
      if (thoughts.length > 0 && !leading) continue;
      if (mentioned.has(tag) || isMentionedClose(before, after)) continue;
      thoughts.push(reply.slice(from, match.index));
      from = end;
      atStart = true;
    } else if (SUBJECT.test(after) || !(leading || (!tag.leadingOnly && standsApart(before)))) {
      mentioned.add(tag);
    } else {
      const close = findClose(reply, tag, end);
      answer.push(reply.slice(from, match.index));
      thoughts.push(reply.slice(end, close));
      from = Math.min(close + tag.close.length, reply.length);
      tokens.lastIndex = from;
      atStart = leading;
    }
  }

  if (thoughts.length === 0) return { text: reply };
  // Blank lines go, but not the first line's indentation, which matters in code.
  const text = [...answer, reply.slice(from)]
    .filter((part) => part.trim())
    .map((part) => part.replace(/^\s*\n|^ (?! )/, '').trimEnd())
    .join('\n');
  const reasoning = joinReasoning(thoughts);
  return { text, ...(reasoning && { reasoning }) };
}

/** Several pieces of reasoning as one text, a paragraph each. */
export function joinReasoning(pieces: readonly (string | undefined)[]): string {
  return pieces
    .map((piece) => piece?.trim())
    .filter(Boolean)
    .join('\n\n');
}

/** Where the code span or fenced block that `mark` opens ends; `start` where it opens none. */
function endOfCode(reply: string, mark: string, start: number, unclosedFences: Set<string>): number {
  if (mark.length < 3) {
    const [line = ''] = reply.slice(start, start + CONTEXT).split('\n', 1);
    return line.includes(mark) ? start + line.indexOf(mark) + mark.length : start;
  }
  const close = unclosedFences.has(mark) ? -1 : reply.indexOf(mark, start);
  // A fence that names a language opens the next block, so this one was left open.
  if (close >= 0) return /\w/.test(reply.charAt(close + mark.length)) ? start : close + mark.length;
  unclosedFences.add(mark);
  return start;
}

/** At the start of a line or after a sentence, and not in a quotation. */
function standsApart(before: string): boolean {
  return /(\n|[.!?] ?|[\p{L}\p{N}])$/u.test(before) && !isQuoted(before);
}

function isQuoted(before: string): boolean {
  return before.slice(before.lastIndexOf('\n') + 1).split('"').length % 2 === 0;
}

function isMentionedClose(before: string, after: string): boolean {
  const last = after.trim() === '';
  if (last && /(^|:)\s*$/.test(before)) return true;
  if (/(^|\n)$/.test(before)) return SUBJECT.test(after);
  if (/["'“‘(*]$/.test(before) && /^["'”’)*]/.test(after)) return true;
  if (isQuoted(before) && /^[^\n]*"/.test(after)) return true;
  return /[^.!?\s] $/.test(before) && (last || /^([.,;:!?)]| \(| \p{Ll})/u.test(after));
}

/** Reasoning may quote its own closing tag, and may leave a fence open, so only the quotation is skipped. */
function findClose(reply: string, { close }: Delimiters, start: number): number {
  const quote = '[`"\']';
  const closing = new RegExp(`(?<!${quote})${pattern(close)}|${pattern(close)}(?!${quote}[\\s.,;:)])`, 'gi');
  closing.lastIndex = start;
  return closing.exec(reply)?.index ?? reply.length;
}
