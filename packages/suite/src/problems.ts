import { clip, plural, printable, someOf, UsageError } from '@evalq/core';
import { formatPlace, type Place } from './place.ts';

const MAX_SHOWN = 20;

/** Reading stops at this many. */
const MAX_KEPT = 1000;

/** Gathers what is wrong with the user's files, so that one attempt shows all of it. */
export class Problems {
  readonly warnings = new Warnings();
  /** Each message, and the dataset rows that led to it. */
  readonly #found = new Map<string, { rows: Place[]; count: number }>();

  add(place: Place | undefined, message: string, row?: Place): void {
    if (this.#found.size >= MAX_KEPT) throw this.toError();
    const text = clip(place ? `${formatPlace(place)}: ${message}` : message, 1000);
    const entry = this.#found.get(text) ?? { rows: [], count: 0 };
    this.#found.set(text, entry);
    if (row && entry.count++ < 3) entry.rows.push(row);
  }

  /** Runs a step that may refuse its input, and notes the refusal in place of throwing it. */
  async attempt<T>(
    place: Place | undefined,
    step: () => T | Promise<T>,
    row?: Place,
  ): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.add(place, error.message, row);
      return undefined;
    }
  }

  toError(): UsageError {
    const lines = [...this.#found].slice(0, MAX_SHOWN).map(([text, { rows, count }]) => {
      const more = count > rows.length ? ' and more' : '';
      const where = count > 0 ? ` (row at ${rows.map(formatPlace).join(', ')}${more})` : '';
      return printable(text + where).replaceAll('\n', '\\n');
    });
    const { size } = this.#found;
    if (size === 1) return new UsageError(lines[0]);
    if (size > MAX_SHOWN) lines.push(`and ${size - MAX_SHOWN} more`);
    return new UsageError(
      [`${size >= MAX_KEPT ? 'at least ' : ''}${plural(size, 'problem')}:`, ...lines].join('\n  '),
    );
  }

  throwIfAny(): void {
    if (this.#found.size > 0) throw this.toError();
  }
}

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
