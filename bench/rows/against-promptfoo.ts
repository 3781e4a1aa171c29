import {
  alternate,
  figure,
  instantProvider,
  rateFigure,
  secondsOf,
  TERMS,
  writeChatSuite,
} from '../measure.ts';
import { promptfooFor } from '../promptfoo.ts';

async function race(scene, trials, rounds) {
  const provider = await instantProvider(scene);
  const contenders = [() => scene.evalq('run', ...TERMS, '--concurrency', 32), promptfooFor(scene, provider)];
  // promptfoo makes its database at its first start.
  writeChatSuite(scene, 1);
  for (const start of contenders) await secondsOf(start);

  writeChatSuite(scene, trials);
  const times = await alternate(rounds, ...contenders.map((start) => () => secondsOf(start)));
  const { requests } = provider.bill();
  if (requests !== 2 * (1 + rounds * trials)) throw new Error(`the provider saw ${requests} requests`);
  return times;
}

export async function chat(scene, { trials = 2000 }) {
  return [rateFigure(trials, 'chat trials', 'promptfoo', await race(scene, trials, 3), 6)];
}

export async function startup(scene) {
  const [ours, theirs] = await race(scene, 1, 7);
  const measured = `evalq ${ours.toFixed(2)} s, promptfoo ${theirs.toFixed(2)} s`;
  return [figure("One chat trial: share of promptfoo's time", measured, { value: ours / theirs, most: 0.5 })];
}
