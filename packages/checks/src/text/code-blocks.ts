export interface CodeBlock {
  /** In lower case, under its usual name; empty where the fence names none. */
  language: string;
  code: string;
}

const OPENING = /^([ \t]*)(`{3,}(?!`)(?=[^`]*$)|~{3,})[ \t]*([\w+#-]*)/;
/** Not Markdown, but models write it: "Here it is: ```python". */
const OPENING_AFTER_PROSE = /^()[^`]*(`{3,})([\w+#-]*)[ \t]*$/;

const LANGUAGE_ALIASES = new Map(
  Object.entries({
    python: ['py', 'python3', 'py3'],
    javascript: ['js', 'mjs', 'cjs', 'node'],
    typescript: ['ts'],
    bash: ['sh', 'shell', 'zsh'],
    cpp: ['c++', 'cc', 'cxx'],
    csharp: ['c#', 'cs'],
    go: ['golang'],
    rust: ['rs'],
    ruby: ['rb'],
    yaml: ['yml'],
    markdown: ['md'],
  }).flatMap(([language, aliases]) => aliases.map((alias) => [alias, language] as const)),
);

/**
 * The fenced blocks of a text. Lines lose only the indentation of the fence itself, as in a list item.
 * A block that never closes runs to the end.
 */
export function codeBlocks(text: string): CodeBlock[] {
  const lines = text.split(/\r?\n/);
  const blocks: CodeBlock[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [, indent = '', fence, label = ''] = OPENING.exec(line) ?? OPENING_AFTER_PROSE.exec(line) ?? [];
    if (!fence) continue;
    let end = at + 1;
    while (end < lines.length && !closes(lines[end] ?? '', fence, indent.length)) end++;
    const code = joined(lines.slice(at + 1, end), indent.length);
    const before = line.slice(0, line.indexOf(fence));
    if (end < lines.length) blocks.push({ language: languageName(label), code });
    else if (blocks.length === 0 && label === '' && onlyCloses([...lines.slice(0, at), before], code))
      blocks.push({
        language: '',
        code: joined([...lines.slice(0, at), ...(before.trim() ? [before] : [])], 0),
      });
    // A model may also close the fence on the last line of its code.
    else if (code.trim() !== '' || blocks.length === 0)
      blocks.push({
        language: languageName(label),
        code: code
          .split(`${fence}\n`, 1)
          .join('')
          .replace(/(?<=[^\n])$/, '\n'),
      });
    at = end;
  }
  return blocks;
}

/**
 * The code of the `first` or `last` block, or of the first in a language, else the first that names none.
 * The last block that holds `prefer` wins over those.
 */
export function pickCode(text: string, which: string, prefer?: string): string | undefined {
  const blocks = codeBlocks(text);
  const language = languageName(which);
  const inLanguage = (wanted: string) => blocks.filter((block) => block.language === wanted);
  const candidates =
    language === 'first'
      ? blocks
      : language === 'last'
        ? blocks.toReversed()
        : [...inLanguage(language), ...inLanguage('')];
  const allowed = new Set(candidates);
  const preferred = prefer && blocks.findLast((block) => allowed.has(block) && block.code.includes(prefer));
  return (preferred || candidates[0])?.code;
}

function languageName(label: string): string {
  return LANGUAGE_ALIASES.get(label.toLowerCase()) ?? label.toLowerCase();
}

function closes(line: string, fence: string, indent: number): boolean {
  return indentOf(line) < indent + 4 && line.trimStart().startsWith(fence) && /^(`+|~+)$/.test(line.trim());
}

/** Whether a lone, bare fence ends code, as it does when the prompt opened the block, and does not start it. */
function onlyCloses(linesBefore: readonly string[], after: string): boolean {
  const before = linesBefore.join('\n').trimEnd();
  if (before === '') return false;
  if (after.trim() === '') return true;
  return (
    !/[:.!]$/.test(before) && /^[ \t]+\S|[=(){};]/m.test(before) && /^\p{Lu}\p{Ll}*[ ,:']/u.test(after.trim())
  );
}

function joined(lines: readonly string[], indent: number): string {
  return lines.map((line) => `${line.slice(Math.min(indent, indentOf(line)))}\n`).join('');
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}
