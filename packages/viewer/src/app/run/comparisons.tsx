import { formatCount } from '@evalq/core';
import { beforeAndAfter } from '@evalq/report/render/words';
import { runAddress } from '../../data/addresses.ts';
import { DIFFERENCE_COLUMNS, differenceCells } from '../parts/figures.tsx';
import { Figure, Row, Section, Table } from '../parts/layout.tsx';
import { baselineSide, casesLink, compareLink } from '../shell/links.ts';
import type { RunProps } from './run-props.ts';

type Props = Omit<RunProps, 'route'>;

export function Comparisons(props: Props) {
  return (
    <>
      <AgainstBaseline {...props} />
      <BetweenTargets {...props} />
    </>
  );
}

function AgainstBaseline({ run, overview }: Props) {
  const { comparison, baseline } = overview;
  if (!comparison) return null;
  const { targets, added, removed, baseline_run_id: id } = comparison;
  const note = baseline ? (
    <a href={runAddress(baseline)}>{id ? `run ${id}` : 'its report'}</a>
  ) : (
    id && `run ${id}`
  );
  return (
    <Section title="Against the baseline" note={note}>
      <Table head={['Target', ...DIFFERENCE_COLUMNS, 'Cases', 'Cases passed', 'Mean score', 'Cost']}>
        {targets.map((compared) => {
          const { target } = compared;
          const before = baselineSide(overview, { run, target });
          const { passRate, score, cost } = beforeAndAfter(compared);
          const changed = (filter: string, count: number) => (
            <a key={filter} class="line" href={casesLink(run, { filter, target })}>
              {formatCount(count)} {filter}
            </a>
          );
          return (
            <Row
              key={target}
              name={
                <Figure
                  value={before ? <a href={compareLink(before, { run, target })}>{target}</a> : target}
                  note={compared.baseline !== target && `against ${compared.baseline}`}
                />
              }
              cells={[
                ...differenceCells(compared.difference),
                [changed('regressed', compared.regressions), changed('fixed', compared.fixes)],
                passRate,
                <span key="score" class="wraps">
                  {score}
                </span>,
                cost,
              ]}
            />
          );
        })}
      </Table>
      {added && <p class="muted fine">Added: {added}</p>}
      {removed && <p class="muted fine">Only in the baseline: {removed}</p>}
    </Section>
  );
}

function BetweenTargets({ run, overview: { between_targets, comparison } }: Props) {
  if (between_targets.length === 0 || comparison?.baseline_target !== undefined) return null;
  return (
    <Section title="Between targets">
      <Table head={['Target', ...DIFFERENCE_COLUMNS]}>
        {between_targets.map(({ target, against, difference }) => (
          <Row
            key={`${target}\n${against}`}
            name={
              <Figure
                value={<a href={compareLink({ run, target: against }, { run, target })}>{target}</a>}
                note={`against ${against}`}
              />
            }
            cells={differenceCells(difference)}
          />
        ))}
      </Table>
    </Section>
  );
}
