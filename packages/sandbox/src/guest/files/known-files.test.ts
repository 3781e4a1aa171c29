import { expect, it } from 'vitest';
import { BUSYBOX, connectForTest, open, sh } from '../../testing/harness.ts';
import { proxyEngine } from '../../testing/proxy-engine.ts';

it("scans equal starting files once, and never takes another sandbox's for different ones", async () => {
  const proxy = await proxyEngine();
  const engine = await connectForTest({ env: { DOCKER_HOST: proxy.host } });
  const start = async (content, setup = undefined) => {
    const box = await open(engine, { image: BUSYBOX });
    await box.place('workspace', [{ path: 'a', content }]);
    if (setup) await sh(box, setup);
    return { box, diff: await box.trackChanges() };
  };
  const removedLines = async ({ box, diff }) => {
    await sh(box, 'rm a');
    return (await diff()).patch.match(/^-\w+/gm);
  };
  const first = await start('one\n');
  const other = await start('two\n');
  const changed = await start('one\n', 'echo three >a');

  const same = await open(engine, { image: BUSYBOX });
  await same.place('workspace', [{ path: 'a', content: 'one\n' }]);
  const diff = await proxy.withoutContainers(() => same.trackChanges());

  const trials = [first, other, changed, { box: same, diff }];
  expect(await Promise.all(trials.map(removedLines))).toEqual([['-one'], ['-two'], ['-three'], ['-one']]);
});
