const OPENING = /^([ \t]*)(`{3,}(?!`)(?=[^`]*$)|~{3,})/;
/** Not Markdown, but models write it: "Here it is: ```python". */
const OPENING_AFTER_PROSE = /^()[^`]*(`{3,})[\w+#-]*[ \t]*$/;

/**
 * The content of the first fenced block. Lines lose only the indentation of the fence itself, as in a
 * list item. A block that never closes runs to the end.
 */
export function firstCodeBlock(text: string): string | undefined {
  const lines = text.split(/\r?\n/);
  for (const [index, line] of lines.entries()) {
    const [, indent = '', fence] = OPENING.exec(line) ?? OPENING_AFTER_PROSE.exec(line) ?? [];
    if (fence) return untilClosed(lines.slice(index + 1), fence, indent.length);
  }
  return undefined;
}

function untilClosed(lines: readonly string[], fence: string, indent: number): string {
  const closes = (line: string) =>
    indentOf(line) < indent + 4 && line.trimStart().startsWith(fence) && /^(`+|~+)$/.test(line.trim());
  const end = lines.findIndex(closes);
  const body = (end < 0 ? lines : lines.slice(0, end))
    .map((line) => `${line.slice(Math.min(indent, indentOf(line)))}\n`)
    .join('');
  // A model may also close the fence on the last line of its code.
  const glued = end < 0 ? body.indexOf(`${fence}\n`) : -1;
  return glued < 0 ? body : `${body.slice(0, glued)}\n`;
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}
