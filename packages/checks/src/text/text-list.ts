import { z } from 'zod';

/** What a check of text takes: one text, or several and how many of them must match. */
export type Texts = string | { any?: string[]; all?: string[] };

/** One item, `{any: […]}` or `{all: […]}`. A bare list could mean either, so it is refused. */
export function anyOrAll(item: z.ZodType<string>, kind: string): z.ZodType<Texts> {
  const lists = z
    .strictObject({
      any: oneOrMore(item).optional().describe('At least one of these matches.'),
      all: oneOrMore(item).optional().describe('Every one of these matches.'),
    })
    .refine((given) => Object.keys(given).length === 1, 'needs either any or all');
  return refusingBareList(item, lists, `${kind}: {any: …} if one is enough, or ${kind}: {all: …}`);
}

/** One item, or `{any: […]}`. */
export function anyOf(item: z.ZodType<string>, kind: string): z.ZodType<Texts> {
  const list = z.strictObject({ any: oneOrMore(item).describe('One of these matches.') });
  return refusingBareList(item, list, `${kind}: {any: …} for one of them, or use json to compare a list`);
}

function refusingBareList(
  item: z.ZodType<string>,
  lists: z.ZodType<Texts>,
  remedy: string,
): z.ZodType<Texts> {
  return z.union([item, z.array(z.unknown()), lists]).transform((value, context) => {
    if (!Array.isArray(value)) return value;
    context.addIssue({ code: 'custom', message: `is a list; write ${remedy}` });
    return z.NEVER;
  });
}

/** One item, or a list of which none may match. */
export function noneOf(item: z.ZodType<string>): z.ZodType<string | string[]> {
  return z.union([
    item,
    z.array(item).min(1, 'needs at least one item; if some rows have none, add "when: <field>" to the check'),
  ]);
}

function oneOrMore(item: z.ZodType<string>) {
  return noneOf(item).transform((value) => [value].flat());
}

export function itemsOf(texts: Texts | string[]): string[] {
  if (typeof texts === 'string') return [texts];
  return Array.isArray(texts) ? texts : (texts.any ?? texts.all ?? []);
}

/** The items that keep the check from passing: none, where it passes. */
export function unmatched(texts: Texts, matches: (item: string) => boolean): string[] {
  const items = itemsOf(texts);
  if (typeof texts === 'object' && texts.any) return items.some(matches) ? [] : items;
  return items.filter((item) => !matches(item));
}

export function describeTexts(texts: Texts | string[]): string {
  const rule = typeof texts === 'string' || Array.isArray(texts) ? '' : texts.any ? 'any of ' : 'all of ';
  return rule + itemsOf(texts).join(', ');
}
