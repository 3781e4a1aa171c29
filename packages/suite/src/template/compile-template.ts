import { fieldNames, fieldOf, isBlank, type Row, textOf } from '../dataset/row.ts';
import { suggest } from '../nearest.ts';
import type { Place } from '../problems.ts';
import type { ScalarNode } from '../yaml/node.ts';
import { quotersFor } from './quoters.ts';

/** A raw block, quoted text such as `{{ "{{" }}`, or a field. */
const MARKUP =
  /\{%\s*raw\s*%\}(?<raw>[\s\S]*?)\{%\s*endraw\s*%\}|\{\{\s*(?<quote>["'])(?<quoted>[^"'\n]*)\k<quote>\s*\}\}|\{\{(?<field>[^{}\n]*)\}\}/g;

const ESCAPE_HELP = 'For braces that are no field, write {{ "{{" }}';

export class TemplateError extends Error {
  override name = 'TemplateError';

  constructor(
    readonly place: Place,
    message: string,
  ) {
    super(message);
  }
}

/** The text itself where it names no field, else a function that fills a row's values in, once and literally. */
export function compileTemplate(
  node: ScalarNode,
  syntax: string | undefined,
  needsCell?: (field: string) => boolean,
): string | ((row: Row) => string) {
  const { texts, fields } = split(node.typed);
  if (fields.length === 0) return texts.join('');
  const quoters = quotersFor(syntax, texts);
  const slots = fields.map((written, index) => {
    const quote = quoters[index] ?? String;
    if (typeof quote === 'string')
      throw new TemplateError(node, `{{ ${written} }} cannot be kept literal ${quote}`);
    const optional = written.endsWith('?');
    const field = optional ? written.slice(0, -1).trimEnd() : written;
    return { field, quote, optional, needed: !optional && needsCell?.(field), after: texts[index + 1] };
  });
  return (row) => {
    let filled = texts[0] ?? '';
    for (const { field, quote, optional, needed, after } of slots) {
      const value = fieldOf(row, field);
      if (value === undefined && !optional) {
        throw new TemplateError(
          node,
          `no field "${field}": ${suggest(field, fieldNames(row))} ${ESCAPE_HELP}`,
        );
      }
      const text = textOf(value);
      if (needed && (value === null || typeof value === 'string') && isBlank(value)) {
        throw new TemplateError(
          node,
          `the field "${field}" is empty, so a check could pass for free. Add "when: ${field}" to the check, or write {{ ${field}? }} if it may be empty`,
        );
      }
      const literal = quote(text);
      if (literal === undefined)
        throw new TemplateError(node, `the value of "${field}" cannot stand in a ${syntax} field`);
      filled += literal + after;
    }
    return filled;
  };
}

/** The fields, and the fixed texts before, between and after them. */
function split(source: string): { texts: string[]; fields: string[] } {
  const texts: string[] = [];
  const fields: string[] = [];
  let text = '';
  let end = 0;
  for (const match of source.matchAll(MARKUP)) {
    const { raw, quoted, field } = match.groups ?? {};
    text += source.slice(end, match.index) + (raw ?? quoted ?? '');
    end = match.index + match[0].length;
    if (field === undefined) continue;
    fields.push(field.trim());
    texts.push(text);
    text = '';
  }
  return { texts: [...texts, text + source.slice(end)], fields };
}
