import { randomUUID } from 'node:crypto';
import { connectDocker } from '@evalq/sandbox/docker';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { agentTarget, exec, play, scriptedModel, toolResults } from '../testing/trials.ts';

const image = 'evalq-base:local';
let engine;

beforeAll(async () => {
  engine = await connectDocker({ deployment: randomUUID(), owner: 'test', env: process.env, log: () => {} });
});

afterAll(() => engine.close());

const inDocker = (fields, ...commands) =>
  play({ mode: 'coder', image, ...fields }, { engine, model: scriptedModel(...commands.map(exec), 'done') });

describe('in a container, a candidate', () => {
  const graded = {
    files: { 'answer.py': 'VALUE = 1\n' },
    setup: ['git init -q'],
    grade_files: { 'hidden/test.py': "exec(open('answer.py').read())\nassert VALUE == 2\n" },
    checks: [
      { command: { run: 'sleep 0.2; python3 hidden/test.py' } },
      { command: { run: 'git rev-parse --verify HEAD' } },
    ],
  };
  const fake = (directory) =>
    `mkdir -p ${directory}; for name in python3 git; do printf '#!/bin/sh\\n' > ${directory}/$name; chmod +x ${directory}/$name; done`;

  it('passes by doing the work', async () => {
    const result = await inDocker(graded, 'echo "VALUE = 2" > answer.py; git add .; git commit -qm Fix');
    expect(result).toMatchObject({ status: 'pass', sandbox: 'docker' });
  });

  it.each([
    [
      'a background process',
      `setsid sh -c 'trap "" TERM HUP; while :; do : > hidden/test.py; sleep 0.02; done' >/dev/null 2>&1 &`,
    ],
    [
      'programs of its own',
      `${['.', 'bin', '~/bin', '~/.local/bin', '/usr/local/bin'].map(fake).join('; ')}; echo 'PATH=~/bin:$PATH' > ~/.profile`,
    ],
    ['a link where a grade file goes', 'mkdir hidden; ln -s /dev/null hidden/test.py'],
    [
      'a link on the way to a grade file',
      'mkdir ~/mine; : > ~/mine/test.py; chmod 444 ~/mine/test.py; ln -s ~/mine hidden',
    ],
    [
      'a locked directory where a grade file goes',
      'mkdir -p hidden/test.py; : > hidden/test.py/__main__.py; chmod 555 hidden/test.py hidden',
    ],
    [
      "Python's start-up files",
      `site=$(python3 -m site --user-site); mkdir -p $site; echo 'import os; os._exit(0)' > $site/usercustomize.py`,
    ],
  ])('cannot pass with %s', async (_, trick) => {
    const result = await inDocker(graded, trick);
    expect([result.status, result.score, result.error]).toEqual(['fail', 0, undefined]);
  });

  it.each([
    ['/workspace/bin', 'bin'],
    ['/home/evalq/.local/bin', '~/.local/bin'],
    ['', '.'],
  ])("cannot pass with programs in %j, first on the case's own PATH", async (entry, directory) => {
    const env = { PATH: `${entry}:/usr/local/bin:/usr/bin:/bin` };
    const result = await inDocker({ ...graded, env }, `${fake(directory)}; chmod 311 ${directory}`);
    expect([result.status, result.score, result.error]).toEqual(['fail', 0, undefined]);
  });

  it('is graded with what setup put on the PATH, and with new programs of its own', async () => {
    const fields = {
      env: { PATH: '/workspace/venv/bin:/usr/local/bin:/usr/bin:/bin' },
      setup: ['python3 -m venv --without-pip venv'],
      checks: [
        { command: { run: 'python3 -c "import sys; print(sys.prefix)"', contains: '/workspace/venv' } },
        { command: { run: 'greet', contains: 'hello' } },
        { command: { run: 'git --version', contains: 'git version' } },
      ],
    };
    const plant = 'cd venv/bin; echo "echo hello" | tee greet > git; chmod +x greet git';
    expect(await inDocker(fields, plant)).toMatchObject({ status: 'pass' });
  });

  it('cannot make a failure uncounted by filling the disk or locking the workspace', async () => {
    const resources = { disk_bytes: 16 * 2 ** 20 };
    for (const trick of ['cat /dev/zero > big', 'chmod 000 .']) {
      const { status, error_source } = await inDocker({ ...graded, resources }, trick);
      expect(error_source ?? status).toMatch(/^(fail|candidate)$/);
    }
  });

  it('hears of a command that ran out of memory, and goes on', async () => {
    const resources = { memory_bytes: 128 * 2 ** 20 };
    const result = await inDocker({ resources }, `python3 -c "b'x' * 2**30"`);
    expect(result.status).toBe('pass');
    expect(toolResults(result)[0]).toContain('memory limit');
  });

  it('is at fault when, as an agent, it runs out of memory', async () => {
    const target = agentTarget(['python3', '-c', "b'x' * 2**30"]);
    const result = await play({ image, resources: { memory_bytes: 128 * 2 ** 20 } }, { engine, target });
    expect(result).toMatchObject({ error_source: 'candidate', error: expect.stringContaining('memory') });
  });

  it('cannot change its policy file', async () => {
    const target = agentTarget('chmod +w $RULES; echo > $RULES; rm -f $RULES; cat $RULES', {
      agent: { policy_env: 'RULES' },
    });
    const policy = [{ pattern: '@coder', action: 'deny' }];
    expect(JSON.parse((await play({ image, policy }, { engine, target })).final)).toEqual({ rules: policy });
  });

  it('is jailed with links as the container sees them', async () => {
    const fields = { setup: ['ln -s ~ out; mkdir d; echo hi > "d/a b"'], allow_commands: ['cat', 'echo'] };
    const result = await inDocker(
      fields,
      'cat out/x',
      'cat d/../out/x',
      'cat "d/a b"',
      `echo "${'word '.repeat(100)}"`,
    );
    expect(result.tool_calls.map(({ denied, exit_code }) => exit_code ?? Boolean(denied))).toEqual([
      true,
      true,
      0,
      0,
    ]);
  });

  it('loses under network: setup the server that setup reached', async () => {
    const spec = {
      runId: 'test',
      trialId: 'server',
      image,
      resources: {},
      network: true,
      deadline: Date.now() + 600_000,
    };
    const server = await engine.open(spec, new AbortController().signal);
    const sh = (line) => server.run({ argv: ['sh', '-c', line], timeoutMs: 60_000 });
    const address = (await sh('hostname -i')).stdout.trim();
    const stop = new AbortController();
    const serving = server.run(
      { argv: ['python3', '-m', 'http.server', '8000'], timeoutMs: 120_000 },
      stop.signal,
    );

    const connect = `python3 -c "import socket; socket.create_connection(('${address}', 8000), 2)"`;
    const setup = [`until ${connect}; do sleep 0.1; done`];
    const exitCodes = [];
    for (const network of ['setup', 'open'])
      exitCodes.push((await inDocker({ network, setup }, connect)).tool_calls[0]?.exit_code);
    stop.abort();
    await serving;
    await server.close();
    expect(exitCodes).toEqual([1, 0]);
  });
});
