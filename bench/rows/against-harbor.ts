import assert from 'node:assert/strict';
import { harborTrials, installHarbor } from '../../test/support/peers/harbor.ts';
import { AT_ONCE, DEBIAN } from '../coder-trials.ts';
import { rateFigure, secondsOf } from '../measure.ts';

/** Spares Harbor the grace period for stopping each container, whose first process is a `sleep`. */
const OVERLAY = { services: { main: { stop_grace_period: '0s' } } };

function writeTasks(scene, directory, count) {
  for (let n = 1; n <= count; n++) {
    const files = {
      'task.toml': `[environment]\ndocker_image = "${DEBIAN}"\nworkdir = "/tmp"\n`,
      'environment/numbers.txt': `${n}\n1000\n`,
      'instruction.md': 'Write the sum of the lines of numbers.txt to sum.txt.\n',
      'solution/solve.sh': "#!/bin/bash\nawk '{ sum += $1 } END { print sum }' numbers.txt > sum.txt\n",
      'tests/test.sh': `#!/bin/bash\ngrep -cx ${n + 1000} sum.txt > /logs/verifier/reward.txt\n`,
    };
    for (const [path, text] of Object.entries(files)) scene.write(`${directory}/sum-${n}/${path}`, text);
  }
}

export async function harbor(scene, { trials = 48 }) {
  const runHarbor = await installHarbor();
  scene.write('overlay.yaml', OVERLAY);
  const race = async (directory, count) => {
    writeTasks(scene, directory, count);
    const ours = ['--target', 'solution', '--allow-root', '--allow-network', '--concurrency', AT_ONCE];
    const theirs = ['-a', 'oracle', '-n', AT_ONCE, '--no-delete', '--extra-docker-compose', 'overlay.yaml'];
    const times = [
      await secondsOf(() => scene.evalq('run', directory, ...ours, '--quiet', '--out', 'report.json')),
      await secondsOf(() => runHarbor(scene, directory, ['-p', directory, ...theirs, '--quiet'])),
    ];
    const passes = Array(count).fill({ reward: 1 });
    assert.deepEqual(
      scene.json('report.json').cases.map(({ mean_score }) => ({ reward: mean_score })),
      passes,
    );
    assert.deepEqual(
      harborTrials(scene, directory).map(({ rewards }) => rewards),
      passes,
    );
    return times;
  };
  await race('warm-up', 1);
  return [rateFigure(trials, 'Harbor tasks', 'Harbor', await race('tasks', trials), 3)];
}
