import { formatCount, plural } from '@evalq/core';
import { isFlaky, type Mark, passedTrials } from '../../data/marks.ts';
import type { Cell } from '../../data/source.ts';

// Each outcome has its own sign, so that none rests on colour.
const MARKS: Record<Mark, { sign: string; name: string }> = {
  p: { sign: '✓', name: 'passed' },
  f: { sign: '✗', name: 'failed' },
  e: { sign: '!', name: "the candidate's error" },
  x: { sign: '?', name: 'other error, not counted' },
  s: { sign: '–', name: 'no result' },
};

const MARKS_IN_CELL = 12;

export function MarkSign({ mark, name = MARKS[mark].name }: { mark: Mark; name?: string }) {
  return (
    <span class={`mark mark-${mark}`} role="img" aria-label={name}>
      {MARKS[mark].sign}
    </span>
  );
}

interface MarksProps {
  marks: string;
  linkOf: (n: number) => string;
  /** The trial on screen. */
  current?: number;
  /** In a table, where the cell's own link is the one stop for Tab. */
  brief?: boolean;
}

export function Marks({ marks, linkOf, current, brief }: MarksProps) {
  const shown = [...(brief ? marks.slice(0, MARKS_IN_CELL) : marks)] as Mark[];
  return (
    <span class="marks">
      {shown.map((mark, index) => (
        <a
          key={index}
          class={`mark mark-${mark}`}
          href={linkOf(index + 1)}
          tabIndex={brief ? -1 : undefined}
          title={`Trial ${index + 1}: ${MARKS[mark].name}`}
          aria-label={`Trial ${index + 1}: ${MARKS[mark].name}`}
          aria-current={current === index + 1}
        >
          {MARKS[mark].sign}
        </a>
      ))}
      {shown.length < marks.length && <small>+{formatCount(marks.length - shown.length)}</small>}
    </span>
  );
}

export function tally(cell: Cell): string {
  if (cell.marks === '') return cell.skip_reason ?? 'skipped';
  return `${formatCount(passedTrials(cell))} of ${plural(cell.marks.length, 'trial')} passed`;
}

/** While a run is going, a case without a verdict may still get one. */
export function statusOf({ marks, status }: Cell, going = false): string {
  return going && marks.includes('s') && (status === 'skipped' || status === 'incomplete')
    ? 'pending'
    : status;
}

export function Badge({ children }: { children: string }) {
  return <span class={`badge ${children}`}>{children}</span>;
}

interface CellProps {
  name: string;
  cell: Cell;
  href: string;
  linkOf: (n: number) => string;
  going?: boolean;
}

export function CaseCell({ name, cell, href, linkOf, going }: CellProps) {
  const status = statusOf(cell, going);
  return (
    <span class="cell">
      <Marks brief marks={cell.marks} linkOf={linkOf} />
      <a
        class={`status ${status}`}
        href={href}
        title={tally(cell)}
        aria-label={`${name} (${cell.target}): ${status}, ${tally(cell)}`}
      >
        {status}
      </a>
      {isFlaky(cell) && <Badge>flaky</Badge>}
      {cell.change && <Badge>{cell.change}</Badge>}
    </span>
  );
}

export function MarkLegend() {
  return (
    <ul class="legend">
      {(Object.keys(MARKS) as Mark[]).map((mark) => (
        <li key={mark}>
          <MarkSign mark={mark} />
          {MARKS[mark].name}
        </li>
      ))}
    </ul>
  );
}
