import { plural, printable, someOf } from '@evalq/core';
import { formatPlace, type Place } from './place.ts';

/** Gathers what is likely to misgrade, so that each cause is told once however many cases and rows have it. */
export class Warnings {
  readonly #found = new Map<string, { places: Set<string>; rows: Set<Place> }>();

  /** A message holds no text of a case, since the suite may be redacted. */
  add(place: Place, message: string, row?: Place): void {
    const entry = this.#found.get(message) ?? { places: new Set(), rows: new Set() };
    this.#found.set(message, entry);
    entry.places.add(formatPlace(place));
    if (row) entry.rows.add(row);
  }

  list(): string[] {
    return [...this.#found].map(([message, { places, rows }]) => {
      const [first] = rows;
      const where = first ? ` (${plural(rows.size, 'row')}, first at ${formatPlace(first)})` : '';
      return printable(`${someOf([...places], 3)}: ${message}${where}`);
    });
  }
}
