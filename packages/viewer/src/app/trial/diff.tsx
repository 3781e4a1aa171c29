import { plural } from '@evalq/core';
import { useMemo } from 'preact/hooks';
import type { TrialEvidence } from '../../data/source.ts';
import { Section } from '../parts/layout.tsx';
import { Download, Omitted } from './artifacts.tsx';
import { foldLines } from './fold-lines.ts';
import { readFilePatch, splitPatch } from './patch.ts';
import { Folded } from './text.tsx';

const FILES_IN_VIEW = 30;
const LINES_IN_VIEW = 150;

export function Diff({ patch, omitted }: NonNullable<TrialEvidence['diff']>) {
  const parts = useMemo(() => splitPatch(patch), [patch]);
  const note =
    parts.length === 0
      ? omitted.length === 0 && 'The candidate changed no file'
      : [
          `${plural(parts.length, 'file')} changed `,
          <Download key="download" name="workspace.diff" content={() => patch} />,
        ];
  return (
    <Section title="Diff" note={note}>
      <Folded stretches={foldLines(parts.length, FILES_IN_VIEW)} noun="file">
        {(from, to) =>
          parts.slice(from, to).map((part, place) => <FileDiff key={from + place} part={part} />)
        }
      </Folded>
      <Omitted files={omitted} />
    </Section>
  );
}

function FileDiff({ part }: { part: string }) {
  const { path, change, lines } = useMemo(() => readFilePatch(part), [part]);
  const countOf = (wanted: string) => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <details open class="card file">
      <summary>
        <code>{path}</code> <span class="badge">{change}</span> <span class="better">+{countOf('add')}</span>{' '}
        <span class="worse">−{countOf('remove')}</span>
      </summary>
      <div class="patch">
        <Folded stretches={foldLines(lines.length, LINES_IN_VIEW)} noun="line">
          {(from, to) =>
            lines.slice(from, to).map(({ kind, text, before, after }, place) => (
              <div key={from + place} class={kind} data-before={before} data-after={after}>
                <span>{text}</span>
              </div>
            ))
          }
        </Folded>
      </div>
    </details>
  );
}
