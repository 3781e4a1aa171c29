import { formatUsd, toUsd } from '@evalq/core';
import type { RunStatus } from '@evalq/queue';
import { isLive, say, showInPlace } from './terminal.ts';

const PLAIN_LINE_EVERY_MS = 5000;

type Figures = Pick<
  RunStatus,
  'total' | 'done' | 'pass' | 'fail' | 'error' | 'skipped' | 'running' | 'spent' | 'cap'
>;

export function describeSpend({ spent, cap }: Pick<RunStatus, 'spent' | 'cap'>): string {
  return `${formatUsd(toUsd(spent))}${cap === null ? '' : ` of ${formatUsd(toUsd(cap))}`}`;
}

export function describeProgress(status: Figures): string {
  const counts = (['pass', 'fail', 'error', 'skipped', 'running'] as const)
    .filter((name) => status[name] > 0 || name === 'pass' || name === 'fail')
    .map((name) => `${status[name]} ${name}`);
  return `${status.done}/${status.total} trials: ${counts.join(', ')}; spent ${describeSpend(status)}`;
}

/** One line that rewrites itself on a terminal; elsewhere, a plain line now and then. */
export class Progress {
  private introduced = false;
  private lastLine = '';
  private lastAt = Number.NEGATIVE_INFINITY;
  private notices: readonly string[] = [];

  constructor(private readonly quiet = false) {}

  update(status: RunStatus): void {
    if (this.quiet) return;
    const line = describeProgress(status);
    const isLast = status.state === 'finished';
    if (!this.introduced) say(`Run ${status.id}`);
    this.introduced = true;
    if (isLive(process.stderr) && !isLast) {
      showInPlace(line);
    } else if (line !== this.lastLine && (isLast || Date.now() - this.lastAt >= PLAIN_LINE_EVERY_MS)) {
      [this.lastLine, this.lastAt] = [line, Date.now()];
      say(line);
    }
  }

  /** Says each notice once, and again only after it had gone. `--quiet` hides none of them. */
  notify(notices: readonly string[]): void {
    for (const notice of notices) if (!this.notices.includes(notice)) say(notice);
    this.notices = notices;
  }
}
