import { clip } from '@evalq/core';
import { formatPlace, type Place } from '../place.ts';

/** A part of the configuration that evalq cannot express. The message says which, and why. */
export class NotCarriedOver extends Error {
  override name = 'NotCarriedOver';
}

interface Note extends Place {
  kind: 'lost' | 'changed';
  message: string;
}

/** What an import left out or changed, once for each line and cause. */
export class Notes {
  readonly #notes = new Map<string, Note>();

  /** Gives the note as it is listed. */
  add(kind: Note['kind'], { file, line }: Place, message: string): string {
    const text = `${formatPlace({ file, line })}: ${clip(message.replace(/\s+/g, ' '), 300)}`;
    this.#notes.set(text, { kind, file, line, message: text });
    return text;
  }

  /** Undefined where the step cannot be carried over. That is listed, and added to `losses`. */
  attempt<T>(place: Place, step: () => T, losses: string[] = []): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof NotCarriedOver)) throw error;
      losses.push(this.add('lost', place, error.message));
      return undefined;
    }
  }

  list(kind: Note['kind']): string[] {
    return [...this.#notes.values()]
      .filter((note) => note.kind === kind)
      .sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0))
      .map(({ message }) => message);
  }
}
