/** Makes a value literal, or gives undefined for one that cannot be. As text: why no value can be, here. */
export type Quoter = ((value: string) => string | undefined) | string;

/** Stands for a value while the command is scanned; no command can hold it. */
const GAP = '\0';

const USE_ENV = '; put the value in env and write "$NAME" in the command';

const quoted = (value: string) => `'${value.replaceAll("'", "'\\''")}'`;

const bare: Quoter = quoted;
const inSingleQuotes: Quoter = (value) => quoted(value).slice(1, -1);
const inDoubleQuotes: Quoter = (value) => `"${quoted(value)}"`;
const inComment: Quoter = () => '';

/** Stretches with no nesting that matters, and what becomes of a value inside them. */
const IN_ANY_STATE: [RegExp, Quoter][] = [
  [/\\[\s\S]/y, `right after a backslash${USE_ENV}`],
  [/`(\\[\s\S]|[^`\\])*`?/y, `inside backticks${USE_ENV}`],
  [/\$\{[^{}'"`$]*\}/y, `inside \${…}${USE_ENV}`],
  [/\$\(\((?:[^()'"`]|\([^()'"`]*\))*\)\)/y, `inside $((…))${USE_ENV}`],
];

const WHEN_BARE: [RegExp, Quoter][] = [
  [/'[^']*'?/y, inSingleQuotes],
  [/\$'[^'\\]*(\\[^'][^'\\]*)*'/y, `inside $'…'${USE_ENV}`],
  [/(?<=^|[\s;&|(])(?<!\\.)#[^\n]*/y, inComment],
  [/\$\0/y, `right after $${USE_ENV}`],
  [/<<</y, bare],
];

const HERE_DOCUMENT = /<<(-?)[ \t]*((?:[\w.-]|\\\w|'[\w .-]*'|"[\w .-]*")+)(?=[\s;&|<>)]|$)/y;

/** What only a full shell parser could find the end of. */
const BEYOND_SCANNING = { always: /\$\{|\$\(\(/y, bare: /\$'|<<|\(\(/y, nested: /(?<!\w)case\s/y };

/** For each gap in a POSIX shell command, the quoting that keeps a value one literal piece of text there. */
export function shellQuoters(texts: readonly string[]): Quoter[] {
  const source = texts.map((text) => text.replaceAll(GAP, ' ')).join(GAP);
  const quoters: Quoter[] = [];
  /** The double quotes and parentheses that are open. */
  const open: string[] = [];
  /** The line that ends each here-document that starts on the next line. */
  const endings: RegExp[] = [];
  let at = 0;

  const look = (pattern: RegExp) => Object.assign(new RegExp(pattern), { lastIndex: at }).exec(source);
  const take = (length: number, quoter: Quoter) => {
    for (const character of source.slice(at, at + length)) if (character === GAP) quoters.push(quoter);
    at += length;
  };

  function takeStretch(stretches: [RegExp, Quoter][]): boolean {
    return stretches.some(([pattern, quoter]) => {
      const match = look(pattern);
      if (match) take(match[0].length, quoter);
      return match !== null;
    });
  }

  function takeHereDocumentStart(): boolean {
    const [start, dash, word = ''] = look(HERE_DOCUMENT) ?? [];
    if (start === undefined) return false;
    const delimiter = word.replace(/['"\\]/g, '').replaceAll('.', '\\.');
    endings.push(new RegExp(`[\\s\\S]*?(\\n${dash ? '\\t*' : ''}${delimiter}(?=\\n|$)|$)`, 'y'));
    take(start.length, bare);
    return true;
  }

  while (at < source.length) {
    const isBare = open.at(-1) !== '"';
    const character = source[at];
    if (takeStretch(IN_ANY_STATE) || (isBare && (takeStretch(WHEN_BARE) || takeHereDocumentStart())))
      continue;
    const lost =
      look(BEYOND_SCANNING.always) ??
      (isBare
        ? (look(BEYOND_SCANNING.bare) ?? (open.includes('"') ? look(BEYOND_SCANNING.nested) : null))
        : null);
    if (lost) {
      take(source.length, `after ${lost[0].trim()} in this command${USE_ENV}`);
    } else if (isBare && character === '\n' && endings.length > 0) {
      takeStretch(endings.splice(0, 1).map((ending) => [ending, `inside a here-document${USE_ENV}`]));
    } else if (source.startsWith('$(', at)) {
      open.push('(');
      take(2, bare);
    } else {
      if (isBare && (character === '"' || character === '(')) open.push(character);
      else if (character === (isBare ? ')' : '"')) open.pop();
      take(1, isBare ? bare : inDoubleQuotes);
    }
  }
  return quoters.map((quoter) =>
    typeof quoter === 'string' ? quoter : (value) => (value.includes('\0') ? undefined : quoter(value)),
  );
}
