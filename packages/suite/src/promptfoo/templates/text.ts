import { isObject } from '@evalq/core';
import type { Vars } from './nunjucks.ts';

/** Text for a suite: its value in one row, and the template that gives this value there. */
export class Text {
  /** `parts` are fixed texts, with the name of a field between each two. */
  constructor(
    readonly value: string,
    readonly parts: readonly string[] = [value],
  ) {}

  /** Keeps the template's fields only where evalq would fill them in to the very text that Nunjucks gave. */
  static of(template: string, rendered: string, vars: Vars): Text {
    const parts = template.split(/\{\{\s*([A-Za-z_]\w*)\s*\}\}/);
    const filled = parts.map((part, index) => (index % 2 === 0 ? part : simpleValue(vars[part])));
    const isSame = !filled.includes(undefined) && filled.join('') === rendered;
    // In a target's template, `prompt` is no field of the row.
    return new Text(rendered, isSame && !/\{\{\s*prompt\s*\}\}/.test(template) ? parts : undefined);
  }

  /** A pattern that matches this text literally. evalq escapes the fields' values itself. */
  toPattern(before = '', after = ''): Text {
    const quote = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    const parts = this.parts.map((part, index) => (index % 2 === 0 ? quote(part) : part));
    parts[0] = before + parts[0];
    parts[parts.length - 1] += after;
    return new Text(before + quote(this.value) + after, parts);
  }

  get template(): string {
    return this.parts
      .map((part, index) => (index % 2 === 0 ? part.replace(/\{[{%]/g, '{{ "$&" }}') : `{{ ${part} }}`))
      .join('');
  }
}

/** Undefined for what evalq treats specially: a blank in a check, and text that may hold a list or an object. */
function simpleValue(value: unknown): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && /^\s*[^\s[{]/.test(value) ? value : undefined;
}

/** Data with each `Text` and string as its `value`, or as its `template` for a case that has a dataset. */
export function resolveTexts(data: unknown, form: 'value' | 'template'): unknown {
  if (typeof data === 'string') return new Text(data)[form];
  if (data instanceof Text) return data[form];
  if (Array.isArray(data)) return data.map((item) => resolveTexts(item, form));
  if (!isObject(data)) return data;
  const entries = Object.entries(data).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([key, value]) => [resolveTexts(key, form), resolveTexts(value, form)]),
  );
}
