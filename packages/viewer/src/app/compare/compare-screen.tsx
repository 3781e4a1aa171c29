import { subjectOf } from '@evalq/report/render/history-rows';
import { runAddress } from '../../data/addresses.ts';
import type { RunOverview, RunRow, Side } from '../../data/source.ts';
import { Select } from '../parts/controls.tsx';
import { Labels } from '../parts/run-facts.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { baselineSide, compareLink } from '../shell/links.ts';
import { type Route, useTitle } from '../shell/route.ts';
import { useQuery } from '../shell/use-query.ts';
import { CasePair } from './case-pair.tsx';
import { Changes } from './changes.tsx';
import type { OpenSide } from './open-side.ts';

const RUN_CHOICES = 1000;

/** What the address leaves open is filled in: the latest run, against its baseline, another target or the run before. */
export function CompareScreen({ route }: { route: Route }) {
  useTitle('compare');
  const given = route.parameters;
  const listing = useQuery('runs', { limit: RUN_CHOICES }, { refresh: () => 'never' });
  const runs = listing.data?.items ?? [];

  const afterRun = given.after ?? runs[0]?.run_id;
  const later = useQuery('run', afterRun === undefined ? undefined : { run: afterRun });
  const after = open(afterRun, later.data, given.after_target ?? later.data?.comparison?.targets[0]?.target);
  const usual = after && usualBefore(after, runs);
  const beforeRun = given.before ?? usual?.run;
  const earlier = useQuery('run', beforeRun === undefined ? undefined : { run: beforeRun });
  const sameName = earlier.data?.targets.find(({ name }) => name === after?.target)?.name;
  const before = open(
    beforeRun,
    earlier.data,
    given.before_target ?? (beforeRun === usual?.run ? usual?.target : undefined) ?? sameName,
  );

  if (listing.data && (afterRun === undefined || (after && beforeRun === undefined)))
    return <Empty>A comparison needs two runs, or a run with two targets.</Empty>;
  const error = later.error ?? earlier.error ?? listing.error;
  return (
    <Loaded of={{ data: before && after && { before, after }, error }}>
      {(sides) =>
        given.case === undefined ? (
          <>
            <h1>Compare</h1>
            <div class="sides">
              <SidePicker
                name="Before"
                side={sides.before}
                runs={runs}
                linkOf={(side) => compareLink(side, sides.after)}
              />
              <SidePicker
                name="After"
                side={sides.after}
                runs={runs}
                linkOf={(side) => compareLink(sides.before, side)}
              />
            </div>
            <Changes {...sides} route={route} />
          </>
        ) : (
          <CasePair {...sides} caseKey={given.case} route={route} />
        )
      }
    </Loaded>
  );
}

function open(run?: string, overview?: RunOverview, wanted?: string): OpenSide | undefined {
  const target = wanted ?? overview?.targets.at(-1)?.name;
  return run !== undefined && overview && target !== undefined ? { run, target, overview } : undefined;
}

function usualBefore(after: OpenSide, runs: readonly RunRow[]): Partial<Side> | undefined {
  const { run, target, overview } = after;
  const other = overview.targets.find(({ name }) => name !== target);
  const older = runs.filter((each) => each.run_id !== run && each.started_at <= overview.started_at);
  const previous =
    older.find((each) => subjectOf(each) === subjectOf(overview)) ??
    older[0] ??
    runs.find(({ run_id }) => run_id !== run);
  return (
    baselineSide(overview, after) ??
    (other && { run, target: other.name }) ??
    (previous && { run: previous.run_id })
  );
}

interface PickerProps {
  name: string;
  side: OpenSide;
  runs: readonly RunRow[];
  linkOf: (side: Partial<Side>) => string;
}

function SidePicker({ name, side: { run, target, overview }, runs, linkOf }: PickerProps) {
  const listed = runs.some(({ run_id }) => run_id === run) ? runs : [{ ...overview, run_id: run }, ...runs];
  return (
    <section class="card side" aria-label={name}>
      <div class="section-head">
        <h2>{name}</h2>
        <a href={runAddress(run)}>Open the run</a>
      </div>
      <div class="controls">
        <Select
          label={`${name}: run`}
          value={run}
          options={listed.map((each) => [each.run_id, `${each.run_id} · ${subjectOf(each)}`])}
          linkOf={(chosen) => linkOf({ run: chosen })}
        />
        <Select
          label={`${name}: target`}
          value={target}
          options={overview.targets.map((each) => [each.name, each.name])}
          linkOf={(chosen) => linkOf({ run, target: chosen })}
        />
      </div>
      <Labels labels={overview.labels} />
    </section>
  );
}
