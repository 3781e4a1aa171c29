// Tasks in Harbor's layout, from the directory to the report.
import { readCollector } from '@evalq/queue';
import { expect } from 'vitest';
import { BUSYBOX, test, until } from '../support/index.ts';

/** The scripts of a task need bash, which the default base has. */
const BASE = process.env.EVALQ_BASE_IMAGE ?? 'evalq-base:local';
const OFFLINE = ['--network', 'none'];

const verifier = (condition) =>
  `#!/bin/bash\nif ${condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n`;

function writeTask(scene, name, files) {
  const all = { 'task.toml': `[environment]\ndocker_image = "${BASE}"\nworkdir = "/app"`, ...files };
  for (const [path, content] of Object.entries(all)) scene.write(`tasks/${name}/${path}`, content);
}

const outcomes = (report) =>
  Object.fromEntries(
    report.cases.map(({ id, target, trials: [trial] }) => [
      `${id} ${target}`,
      trial ? (trial.error ?? trial.score) : 'skipped',
    ]),
  );

test('the oracle earns the reward and doing nothing does not: with a side-car, a live server, and steps', async ({
  scene,
}) => {
  const get = (url) => `python3 -c "import urllib.request as r; print(r.urlopen('${url}').read().decode())"`;
  writeTask(scene, 'relay', {
    'task.toml':
      '[environment.healthcheck]\ncommand = "[[ -f /logs/agent/started ]]"\n[verifier.env]\nWANT = "pear"',
    'instruction.md': 'Serve what the shop has on port 8001.',
    'environment/Dockerfile': `FROM ${BASE}\nWORKDIR /srv/site\nENTRYPOINT ["sh", "-c", "touch /logs/agent/started && exec \\"$@\\"", "sh"]`,
    'environment/docker-compose.yaml': {
      services: {
        shop: {
          image: BUSYBOX,
          command: `sh -c 'echo $$FRUIT > /tmp/index.html; httpd -f -p 8000 -h /tmp'`,
          environment: ['FRUIT=pear'],
          healthcheck: { test: ['CMD', 'wget', '-qO-', 'http://localhost:8000'] },
        },
      },
    },
    'solution/solve.sh': `[[ ! -e /tests && $PWD == /srv/site ]] && ${get('http://shop:8000')} > index.html
      python3 -m http.server 8001 > /dev/null 2>&1 &
      until ${get('http://localhost:8001')}; do sleep 0.2; done`,
    'tests/test.sh': verifier(`[[ $(${get('http://localhost:8001')}) == "$WANT" ]]`),
  });
  writeTask(scene, 'steps', {
    'task.toml': `steps = [{ name = "one", min_reward = 0.5 }, { name = "two", healthcheck.command = "test -f ready" }]
      environment = { docker_image = "${BASE}", workdir = "/app" }`,
    'tests/shared.sh': 'WANT=b',
    'steps/one/instruction.md': 'Write a.',
    'steps/one/solution/solve.sh': 'touch a',
    'steps/one/tests/test.sh': `[ -f a ] && echo '{"reward": 0.5}' > /logs/verifier/reward.json; echo 0 > /logs/verifier/reward.txt`,
    'steps/two/instruction.md': 'Write b.',
    'steps/two/workdir/setup.sh': 'touch ready',
    'steps/two/solution/solve.sh': '[ ! -e /tests/test.sh -a ! -e /logs/verifier/reward.json ] && touch b',
    'steps/two/tests/test.sh': verifier('source /tests/shared.sh; [ -f $WANT ]'),
  });
  writeTask(scene, 'render', { 'task.toml': '[environment]\ngpus = 1' });
  const args = ['tasks', '--target', 'solution', '--target', 'nothing', '--allow-root', ...OFFLINE];

  const refused = await scene.evalq('run', ...args);
  const { report } = await scene.report('run', ...args, '--skip-unsupported');

  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/tasks\/render: .*environment\.gpus/),
  });
  expect(outcomes(report)).toEqual({
    ...{ 'relay solution': 1, 'relay nothing': 0, 'steps solution': 0.75, 'steps nothing': 0 },
    ...{ 'render solution': 'skipped', 'render nothing': 'skipped' },
  });
});

test("a large task set waits on the collector's disk, or in Redis while there is no collector", async ({
  scene,
}) => {
  for (const letter of 'xy')
    writeTask(scene, letter, {
      'instruction.md': 'Rest.',
      'tests/data': Buffer.alloc(33 * 2 ** 20, letter),
      'tests/test.sh': verifier(`[ $(tr -cd ${letter} < /tests/data | wc -c) = ${33 * 2 ** 20} ]`),
    });
  const args = ['--target', 'nothing', ...OFFLINE];
  const { client } = await scene.startRedis();
  await scene.worker('--allow-root');
  const collector = await scene.collector();

  const { report } = await scene.report('submit', 'tasks', ...args);

  expect(outcomes(report)).toEqual({ 'x nothing': 1, 'y nothing': 1 });
  expect(await client.keys('evalq:blob:*')).toEqual([]);

  await collector.end();
  await until(async () => !(await readCollector(client)));
  const id = await scene.detach('tasks', ...args);
  await scene.collector();
  expect(outcomes((await scene.report('wait', id)).report)).toEqual(outcomes(report));
});
