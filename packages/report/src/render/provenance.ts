import { someOf } from '@evalq/core';
import { shortImageId } from '../format.ts';
import type { Report } from '../report.ts';

type Provenance = Pick<Report, 'evalq_version' | 'labels' | 'targets'>;

/** What made the run, as pairs of a name and a value. They are plain text; each renderer escapes them. */
export function provenanceFacts({ evalq_version, labels = {}, targets }: Provenance): [string, string][] {
  const facts: [string, string | undefined][] = [['version', evalq_version], ...Object.entries(labels)];
  for (const { name, model, model_ids = [] } of targets)
    if (model_ids.some((id) => id !== model)) facts.push([`${name} answered as`, someOf(model_ids, 3)]);
  const images = new Set(targets.flatMap(({ image_ids = [] }) => image_ids.map(shortImageId)));
  facts.push([images.size > 1 ? 'images' : 'image', someOf([...images], 5)]);
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}

/** The same on one line; empty for a report that has none. */
export function provenanceLine(report: Provenance): string {
  const shown = ([name, value]: [string, string]) =>
    `${name} ${name === 'git_commit' ? value.replace(/^([0-9a-f]{12})[0-9a-f]+$/, '$1') : value}`;
  return provenanceFacts(report).map(shown).join(' · ');
}
