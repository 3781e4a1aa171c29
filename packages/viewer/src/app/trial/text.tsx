import { formatCount } from '@evalq/core';
import { type ComponentChildren, createContext } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { foldLines, reportsFailure, type Stretch } from './fold-lines.ts';

/** Whether the reader has asked for every fold to be open. */
export const ShowWhole = createContext(false);

/** A long line folds as if it were broken every so many characters. */
const LINE = /[^\n]{0,299}\n|[^\n]{1,300}/gu;

interface FoldedProps {
  stretches: readonly Stretch[];
  noun: string;
  children: (from: number, to: number) => ComponentChildren;
}

/** Draws the open stretches of a list, and a button for each of the others. */
export function Folded({ stretches, noun, children: draw }: FoldedProps) {
  const isWhole = useContext(ShowWhole);
  const [opened, setOpened] = useState<number[]>([]);
  return (
    <>
      {stretches.map(({ from, to, folded }) =>
        folded && !isWhole && !opened.includes(from) ? (
          <button key={from} type="button" class="fold" onClick={() => setOpened([...opened, from])}>
            Show {formatCount(to - from)} more {noun}s
          </button>
        ) : (
          draw(from, to)
        ),
      )}
    </>
  );
}

interface TextProps {
  text: string;
  /** About how many stay in view. */
  lines?: number;
  /** It is a failed check's output: what reports a failure is marked, and stays in view. */
  failed?: boolean;
  /** In the page's own typeface, as a message is. */
  prose?: boolean;
}

/** Text exactly as it was written. */
export function Text({ text, lines: room = 30, failed, prose }: TextProps) {
  const { lines, failures, stretches } = useMemo(() => {
    const lines = text.match(LINE) ?? [];
    const failures = failed ? lines.flatMap((line, place) => (reportsFailure(line) ? place : [])) : [];
    return { lines, failures: new Set(failures), stretches: foldLines(lines.length, room, failures) };
  }, [text, room, failed]);
  const draw = (from: number, to: number) =>
    failures.size === 0
      ? lines.slice(from, to).join('')
      : lines
          .slice(from, to)
          .map((line, place) => (failures.has(from + place) ? <mark key={from + place}>{line}</mark> : line));
  return (
    <pre class={prose ? 'prose' : 'code'}>
      <Folded stretches={stretches} noun="line">
        {draw}
      </Folded>
    </pre>
  );
}
