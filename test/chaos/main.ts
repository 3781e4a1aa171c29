// `npm run chaos -- [--seed N] [--trials N] [--rounds N]`
import { parseArgs } from 'node:util';
import { Scene } from '../support/scene.ts';
import { brokenPromises, runChaos } from './run-chaos.ts';

const number = (value) => ({ type: 'string', default: String(value) });
const { values } = parseArgs({ options: { seed: number(1), trials: number(2000), rounds: number(4) } });
const settings = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Number(value)]));

console.error(`Chaos on scripted providers: ${JSON.stringify(settings)}`);
const scene = new Scene();
try {
  const outcome = await runChaos(scene, { ...settings, say: console.error });
  const broken = brokenPromises(outcome);
  console.log(JSON.stringify(outcome, null, 2));
  console.log(broken.length === 0 ? 'Every promise held.' : `Broken: ${broken.join('; ')}`);
  process.exitCode = broken.length === 0 ? 0 : 1;
} finally {
  await scene.close();
}
