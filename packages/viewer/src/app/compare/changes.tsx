import { plural } from '@evalq/core';
import { changeTables } from '@evalq/report/render/rate-tables';
import { beforeAndAfter } from '@evalq/report/render/words';
import type { ChangeFilter, SideBySide } from '../../data/source.ts';
import { Filters, NextPage, Pager, Search } from '../parts/controls.tsx';
import { DIFFERENCE_COLUMNS, differenceCells } from '../parts/figures.tsx';
import { Figure, Row, Section, Table } from '../parts/layout.tsx';
import { Badge, CaseCell } from '../parts/marks.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { PlainTable, RateTables } from '../run/rates.tsx';
import { baselineSide, compareLink } from '../shell/links.ts';
import { choiceOf, numberOf } from '../shell/route.ts';
import { useQuery } from '../shell/use-query.ts';
import { useViewer } from '../shell/viewer.ts';
import type { OpenSide, SidesProps } from './open-side.ts';

const FILTERS: Record<ChangeFilter, string> = {
  different: 'Different',
  regressed: 'Regressed',
  fixed: 'Fixed',
  redefined: 'Redefined',
  added: 'Added',
  removed: 'Removed',
  all: 'All',
};

export function Changes(props: SidesProps) {
  const { before, after, route } = props;
  const { search, offset } = route.parameters;
  const filter = choiceOf(route.parameters.filter, FILTERS) ?? 'different';
  const sideOf = ({ run, target }: OpenSide) => ({ run, target });
  const loading = useQuery(
    'compare',
    { before: sideOf(before), after: sideOf(after), filter, search, offset: numberOf(offset) },
    { keep: true },
  );
  const columnOf = (name: string, { overview, target }: OpenSide) => ({
    ...overview.targets.find((each) => each.name === target),
    name,
  });
  const reported = reportedChange(before, after);
  return (
    <Loaded of={loading}>
      {(page) => (
        <>
          <Summary
            page={{ ...page, difference: reported?.difference ?? page.difference }}
            busy={loading.stale}
          />
          <Section title="Cases">
            <div class="stack">
              <div class="controls">
                <Filters
                  route={route}
                  names={FILTERS}
                  counts={page.counts}
                  current={filter}
                  always={['different', 'regressed', 'fixed', 'all']}
                />
                <Search route={route} hint="Words, tag:name or a glob" />
                <Pager route={route} page={page} />
              </div>
              <Pairs {...props} page={page} busy={loading.stale} />
              <NextPage route={route} page={page} />
            </div>
          </Section>
          {reported ? (
            changeTables(reported).map((table) => (
              <PlainTable key="rates" title="By check and tag" {...table} />
            ))
          ) : (
            <RateTables
              columns={[columnOf('Before', before), columnOf('After', after)]}
              note="Each side's own, over all its cases"
            />
          )}
        </>
      )}
    </Loaded>
  );
}

/** A comparison that the report made keeps its verdict, which is corrected for the report's other comparisons. */
function reportedChange(before: OpenSide, after: OpenSide) {
  const { comparison, between_targets } = after.overview;
  const gated = baselineSide(after.overview, after);
  if (gated?.run === before.run && gated.target === before.target)
    return comparison?.targets.find(({ target }) => target === after.target);
  if (before.run !== after.run) return undefined;
  return between_targets.find(({ target, against }) => target === after.target && against === before.target);
}

type PageProps = { page: SideBySide; busy?: boolean };

function Summary({ page, busy }: PageProps) {
  const { passRate, score, cost } = beforeAndAfter(page);
  return (
    <Section title="Change">
      <Table head={['Over', ...DIFFERENCE_COLUMNS, 'Cases passed', 'Mean score', 'Cost']} busy={busy}>
        <Row
          name={<Figure value={plural(page.common, 'case')} note="complete on both sides" />}
          cells={[...differenceCells(page.difference), passRate, score, cost]}
        />
      </Table>
    </Section>
  );
}

function Pairs({ before, after, route, page, busy }: SidesProps & PageProps) {
  const linkOf = (key: string, trial = {}) => compareLink(before, after, { case: key, ...trial });
  useViewer().list = {
    address: route.with({ offset: route.parameters.offset }),
    cases: page.items.map(({ key }) => ({ key, href: linkOf(key) })),
  };
  if (page.total === 0) return <Empty>No case matches.</Empty>;
  return (
    <Table list head={['Case', 'Before', 'After', 'Change']} busy={busy}>
      {page.items.map(({ key, change, redefined, ...cells }) => (
        <Row
          key={key}
          name={<a href={linkOf(key)}>{key}</a>}
          cells={[
            ...(['before', 'after'] as const).map((side) => {
              const cell = cells[side];
              if (!cell)
                return (
                  <span key={side} class="muted">
                    not in this run
                  </span>
                );
              return (
                <CaseCell
                  key={side}
                  name={key}
                  cell={{ ...cell, change: undefined }}
                  href={linkOf(key)}
                  linkOf={(n) => linkOf(key, { [`${side}_n`]: n })}
                />
              );
            }),
            <span key="change" class="cell">
              {change && <Badge>{change}</Badge>}
              {redefined && <Badge>redefined</Badge>}
            </span>,
          ]}
        />
      ))}
    </Table>
  );
}
