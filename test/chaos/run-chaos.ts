import { isCounted } from '@evalq/core';
import { seededRandom } from '@evalq/report/stats/seeded-random';
import { BUSYBOX, containersOf } from '../support/docker.ts';
import { until } from '../support/until.ts';
import { FLEET_FAULTS, PROVIDER_FAULTS, WORKER_FLAGS } from './faults.ts';

const APIS = ['openai-chat', 'anthropic'];
const WORKERS = 3;
const CAP_USD = 5;

/** Every eighth case runs in a container. With no fault, every trial passes. */
function suiteOf(trials) {
  const coder = {
    ...{ mode: 'coder', image: BUSYBOX, files: { 'in.txt': 'payload' } },
    checks: [
      { file_contains: { path: 'out.txt', text: 'payload' } },
      { command: { run: 'sleep 0.2; cmp in.txt out.txt' } },
    ],
  };
  const cases = Array.from({ length: trials / APIS.length }, (_, index) => ({
    id: `c${index}`,
    ...(index % 8 === 0 ? { prompt: 'copy', ...coder } : { prompt: 'chat' }),
  }));
  return { defaults: { max_output_tokens: 256, timeout: '1m', checks: [{ contains: 'done' }] }, cases };
}

function faultyScript(random, count) {
  return ({ prompt, turn }) => {
    let draw = random();
    for (const [name, [share, reply]] of Object.entries(PROVIDER_FAULTS)) {
      draw -= share;
      if (draw < 0) return count(name) && reply;
    }
    const copy = { calls: [{ name: 'run_command', args: { command: 'sleep 0.3; cp in.txt out.txt' } }] };
    return { ...(prompt === 'copy' && turn === 0 ? copy : { text: 'done' }), delayMs: 50 + 200 * random() };
  };
}

/** Runs `trials` trials under a cap, with every fault of the fleet `rounds` times, and gives what came of it. */
export async function runChaos(scene, { seed, trials, rounds, say = () => {} }) {
  const [random, forProviders] = [seededRandom(seed), seededRandom(seed + 1)];
  const injected = {};
  const count = (name) => {
    injected[name] = (injected[name] ?? 0) + 1;
    return true;
  };
  const plan = Array(rounds)
    .fill(Object.keys(FLEET_FAULTS))
    .flatMap((names) => names.map((name) => [random(), name]).sort(([a], [b]) => a - b))
    .map(([, name]) => name);

  // Each fault comes at its own point of the run, which must not end before the last has struck.
  const pace = { answered: 0, allowed: 0 };
  const stretch = Math.floor((0.9 * trials) / (plan.length + 1));
  const script = faultyScript(forProviders, count);
  const paced = async (request) => {
    const ahead = ++pace.answered > pace.allowed;
    const reply = script(request);
    return ahead ? { ...reply, delayMs: 1500 } : reply;
  };
  const settings = { request_timeout: '4s' };
  const providers = [];
  for (const api of APIS)
    providers.push(
      await scene.scripted(paced, { name: `scripted-${api}`, api, settings, keepRequests: false }),
    );
  scene.write('suites/chaos.yaml', suiteOf(trials));
  const fleet = await scene.fleet(WORKERS, ...WORKER_FLAGS);

  const models = APIS.flatMap((api) => ['--model', `scripted-${api}/m`]);
  const submit = scene.start('submit', ...models, '--max-cost', CAP_USD, '--out', 'report.json');
  const [, runId] = await submit.says(/Run (\S+)/);
  for (const [index, name] of plan.entries()) {
    pace.allowed = (index + 2) * stretch;
    await until(
      () => pace.answered >= (index + 1) * stretch || submit.ended,
      `the time for: ${name}`,
      300_000,
    );
    if (submit.ended) break;
    say(`after ${pace.answered} requests: ${name}`);
    await FLEET_FAULTS[name]({ scene, fleet, runId, pick: (below) => Math.floor(random() * below) });
    count(name);
  }
  pace.allowed = Number.POSITIVE_INFINITY;
  await until(
    () => submit.ended,
    () => `the end of the run:\n${submit.stderr.slice(-2000)}`,
    600_000,
  );
  const { code, stderr } = await submit.done;
  if (code !== 0 && code !== 4 && code !== 1) throw new Error(`submit exited ${code}:\n${stderr}`);

  // What a killed worker had only just created waits for another's reaper.
  await until(async () => (await containersOf(runId)).length === 0, 'the reapers', 30_000).catch(() => {});
  return {
    injected,
    ...tally(scene.json('report.json'), scene.records(runId, 'collected')),
    bill_usd: providers.reduce((sum, provider) => sum + provider.bill().usd, 0),
    containers_left: (await containersOf(runId)).length,
    reservations_left: await scene.redis.client.hlen('evalq:reservations'),
  };
}

function tally(report, records) {
  const trials = report.cases.flatMap((result) => result.trials);
  const verdicts = {};
  for (const { status, error_source } of trials) {
    const name = error_source ? `${error_source} error` : status;
    verdicts[name] = (verdicts[name] ?? 0) + 1;
  }
  const idOf = ({ key, target, n }) => `${key} ${target} ${n}`;
  return {
    trials: trials.length,
    in_containers: trials.filter(({ sandbox }) => sandbox === 'docker').length,
    verdicts,
    blamed: records.filter((record) => isCounted(record) && record.status !== 'pass'),
    records: records.length,
    trials_with_a_record: new Set(records.filter(({ attempt }) => attempt !== 'none').map(idOf)).size,
    spent_usd: report.budget.spent_usd,
    unconfirmed_usd: report.budget.unconfirmed_usd,
    cap_usd: report.budget.max_cost_usd,
    duration_ms: report.duration_ms,
  };
}

export function brokenPromises(outcome) {
  const { trials, records, trials_with_a_record, blamed, bill_usd, spent_usd, cap_usd, injected } = outcome;
  const promises = {
    'every fault was injected': Object.keys({ ...FLEET_FAULTS, ...PROVIDER_FAULTS }).every(
      (name) => injected[name],
    ),
    'one record for each trial': records === trials && trials_with_a_record === trials,
    'no fault is blamed on the candidate': blamed.length === 0,
    "the provider's bill ≤ reported spend ≤ cap": bill_usd <= spent_usd + 1e-9 && spent_usd <= cap_usd,
    'no container is left': outcome.containers_left === 0,
    'no reservation is left': outcome.reservations_left === 0,
  };
  return Object.keys(promises).filter((name) => !promises[name]);
}
