// Cases that run as root, with services and an installed agent, through the built command.
import { expect } from 'vitest';
import { BUSYBOX, containersOf, docker, test, trialsOf, until } from '../support/index.ts';

const web = {
  image: BUSYBOX,
  command: 'echo 42 > /tmp/index.html; echo serving; exec httpd -f -p 81 -h /tmp',
  ready: 'wget -qO- localhost:81',
};
const task = (keys) => ({
  mode: 'coder',
  prompt: 'Fetch it.',
  image: BUSYBOX,
  checks: [{ file_exists: 'got' }],
  ...keys,
});

const tests = { run: `echo '<testsuite><testcase name="fetches"/></testsuite>' > r.xml`, report: 'r.xml' };

function installAgent(scene, script) {
  scene.write('agent/fetcher', `#!/bin/sh\n${script}\n`);
  scene.write(
    'agent/Dockerfile',
    `FROM ${BUSYBOX}\nCOPY fetcher /opt/agent/bin/\nRUN chmod +x /opt/agent/bin/fetcher`,
  );
  const install = { image: { build: 'agent' }, path: '/opt/agent' };
  scene.configure({
    targets: { laid: { command: ['fetcher'], install }, swapped: { command: ['true'], image: 'other:1' } },
  });
}

test('an installed agent works in two images; its files are shown and exported, and a wrong regrade is refused', async ({
  scene,
}) => {
  installAgent(scene, 'wget -qO got web:81');
  scene.write('suites/app/Dockerfile', `FROM ${BUSYBOX}\nWORKDIR /app`);
  const write = (file) => {
    const shared = task({
      services: { web },
      artifacts: ['got'],
      checks: [{ file_exists: file }, { tests }],
    });
    const cases = [
      { ...shared, id: 'root', run_as: 'root', workdir: '/srv' },
      { ...shared, id: 'plain', image: { build: 'app' } },
    ];
    scene.write('suites/s.yaml', { cases });
  };
  write('got');

  const [refused, dry] = await Promise.all([
    scene.evalq('run', '--target', 'laid'),
    scene.evalq('run', '--target', 'swapped', '--allow-root', '--dry-run'),
  ]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('--allow-root')]);
  expect(dry.stderr).toContain("the image of target swapped replaces the case's own");

  const { code, stdout } = await scene.evalq(
    'run',
    '--target',
    'laid',
    '--allow-root',
    '--snapshot',
    '--out',
    'r.json',
  );
  expect([code, trialsOf(scene.json('r.json')).map((trial) => trial.grading_exposed)]).toEqual([
    0,
    [true, undefined],
  ]);
  expect(stdout).toMatch(
    /In 1 trial the candidate could have touched its grading.*s\/plain: the image's WORKDIR/s,
  );

  write('other');
  const [shown, , regraded] = await Promise.all([
    scene.evalq('show', 'latest', 'root'),
    scene.evalq('export', 'latest', '--format', 'artifacts', '--out', 'out'),
    scene.evalq('regrade', 'latest', '--allow-root'),
  ]);
  expect(shown.stdout).toMatch(/\+\+\+ b\/got.*\+42.*got \(3 bytes\).*log of web.*serving.*passed +fetches/s);
  const exported = Object.entries(scene.files('out')).filter(([path]) => path.includes('s_root'));
  expect(
    Object.fromEntries(exported.map(([path, text]) => [path.split('/').slice(2).join('/'), text])),
  ).toEqual({
    'workspace.diff': expect.stringContaining('+42\n'),
    'artifacts/got': '42\n',
    'logs/web.log': 'serving\n',
  });
  expect([regraded.code, regraded.stderr]).toEqual([
    2,
    expect.stringMatching(/s\/root \(.*with run_as.*s\/plain \(.*with services/),
  ]);
});

test('only a worker with --allow-root takes a root trial, and kill -9 leaves nothing of it', async ({
  scene,
}) => {
  installAgent(scene, 'sleep 999');
  scene.write('suites/db/Dockerfile', `FROM ${BUSYBOX}\nVOLUME /data`);
  const services = { web: { ...web, image: { build: 'db' } } };
  scene.write('suites/s.yaml', {
    cases: [task({ id: 'c', run_as: 'root', keep_processes: true, services, setup: ['setsid sleep 999 &'] })],
  });
  await scene.startRedis();
  const [plain, rooted] = await Promise.all([scene.worker(), scene.worker('--allow-root')]);
  const id = await scene.detach('--target', 'laid');
  const running = async () => {
    const ids = await containersOf(id);
    const tops = await Promise.all(ids.map((container) => docker('top', container).catch(() => '')));
    return tops.some((top) => top.includes('fetcher')) && ids[0];
  };
  await until(running);
  const owner = await docker(
    'inspect',
    '--format',
    '{{index .Config.Labels "evalq.owner"}}',
    await running(),
  );
  expect(rooted.stdout + rooted.stderr).toContain(owner);
  const left = async () => {
    const filter = ['--quiet', '--filter', `label=evalq.owner=${owner}`];
    const lists = [
      ['ps', '--all'],
      ['volume', 'ls'],
      ['network', 'ls'],
    ].map((command) => docker(...command, ...filter));
    return (await Promise.all(lists)).map((list) => list.split('\n').filter(Boolean).length);
  };
  expect(await left()).toEqual([3, 2, 0]);

  await rooted.end('SIGKILL');
  await until(async () => (await left()).join() === '0,0,0');
  expect(plain.ended).toBeFalsy();
});
