import { printable } from '@evalq/core';

/** HTML or XML that is safe as it stands. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** For element content and double-quoted attributes. What XML 1.0 cannot hold at all is replaced. */
export function escapeText(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);
}

/** A template whose every value is escaped, unless it is `Markup` already. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  // Unlike `join`, `+` copies nothing, so a large block costs its size once and not at each level of nesting.
  return new Markup(parts.reduce((source, part, index) => source + part + sourceOf(values[index]), ''));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return '';
  if (typeof content !== 'object') return escapeText(String(content));
  return content.reduce<string>((source, item) => source + sourceOf(item), '');
}
