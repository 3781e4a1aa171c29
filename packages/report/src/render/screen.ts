import { clip, formatCount, loggable } from '@evalq/core';
import type { CaseStatus } from '../report.ts';

export interface TerminalOptions {
  color?: boolean;
  /** In columns. */
  width?: number;
}

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Style = keyof typeof CODES;

export const STATUS_STYLES: Record<CaseStatus, Style> = {
  pass: 'green',
  fail: 'red',
  error: 'red',
  incomplete: 'yellow',
  skipped: 'dim',
};

/** Collects terminal output. All text goes through `loggable` here, so no caller can forget to. */
export class Screen {
  readonly width: number;
  readonly #color: boolean;
  readonly #lines: string[] = [];

  constructor({ color = false, width }: TerminalOptions = {}) {
    this.#color = color;
    this.width = Math.max(60, width || 120);
  }

  line(text: string, style?: Style): void {
    const safe = oneLine(text);
    this.#lines.push(style && this.#color ? `\x1b[${CODES[style]}m${safe}\x1b[0m` : safe);
  }

  gap(): void {
    if (this.#lines.at(-1)) this.#lines.push('');
  }

  heading(text: string, style: Style = 'bold'): void {
    this.gap();
    this.line(text, style);
  }

  /** Untrusted text of several lines, behind a bar so that none of them can pass for evalq's own. */
  quote(text: string, indent: number, style?: Style): void {
    for (const line of text.trimEnd().split(/\r?\n/)) this.line(`${' '.repeat(indent)}│ ${line}`, style);
  }

  /** Like `quote`, but only the first line and the last few, where a program says why it failed. */
  excerpt(text: string, indent: number): void {
    const lines = text.trim().split(/\r?\n/);
    const shown = lines.length > 7 ? [...lines.slice(0, 2), '…', ...lines.slice(-4)] : lines;
    const room = Math.max(this.width - indent - 2, 600 / shown.length);
    this.quote(shown.map((line) => clip(line, Math.floor(room))).join('\n'), indent, 'dim');
  }

  /** Writes the first `limit` items, and says how many are left. */
  list<T>(items: readonly T[], limit: number, indent: number, write: (item: T) => void): void {
    for (const item of items.slice(0, limit)) write(item);
    if (items.length > limit)
      this.line(`${' '.repeat(indent)}… and ${formatCount(items.length - limit)} more`, 'dim');
  }

  table(rows: readonly (readonly string[])[], indent: number): void {
    const cells = rows.map((row) => row.map(oneLine));
    const widths: number[] = [];
    for (const row of cells) {
      for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
    }
    for (const row of cells) {
      const padded = row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
      this.line(' '.repeat(indent) + padded.join('  ').trimEnd());
    }
  }

  toString(): string {
    return `${this.#lines.join('\n')}\n`;
  }
}

function oneLine(text: string): string {
  return loggable(text).replaceAll('\n', '\\n');
}
