import { BUSYBOX } from '../../test/support/docker.ts';
import { figure, TERMS } from '../measure.ts';

const [SECONDS, TRIALS, WORKERS] = [20, 50, 2];

export async function sharedSetup(scene) {
  // Each run of the setup leaves an id of its own, which the model is shown. A trial that found another's mark fails.
  const command = 'cat id; echo mine >>mark; echo mine >>~/mark; echo mine >>/tmp/mark';
  const ids = new Set();
  await scene.scripted(({ turn, messages }) => {
    if (turn === 0) return { calls: [{ name: 'run_command', args: { command } }] };
    ids.add(/[\da-f-]{36}/.exec(JSON.stringify(messages.at(-1)))[0]);
    return 'done';
  });
  const task = {
    id: 'slow-setup',
    mode: 'coder',
    image: BUSYBOX,
    prompt: 'Go.',
    setup: [`sleep ${SECONDS}; cat /proc/sys/kernel/random/uuid >id; touch mark ~/mark /tmp/mark`],
    setup_cache: true,
    trials: TRIALS,
    checks: [{ command: { run: 'test $(cat mark $EVALQ_CANDIDATE_HOME/mark /tmp/mark | wc -l) = 3' } }],
  };
  scene.write('suites/setup.yaml', { cases: [task] });
  await scene.fleet(WORKERS, '--concurrency', 4);

  const { code, stderr, report } = await scene.report('submit', ...TERMS);

  if (code !== 0) throw new Error(`exit ${code}:\n${stderr.slice(-2000)}`);
  const measured = `${WORKERS} workers; ${TRIALS} trials in ${(report.duration_ms / 1000).toFixed(0)} s`;
  return [figure(`Runs of a shared ${SECONDS} s setup`, measured, { value: ids.size, most: WORKERS })];
}
