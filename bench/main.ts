// `npm run bench -- [row…]`. The method is in docs/performance.md.

import { cpus, totalmem } from 'node:os';
import { inScene } from './measure.ts';
import { chat, startup } from './rows/against-promptfoo.ts';
import { containers } from './rows/containers.ts';
import { fixture } from './rows/fixture.ts';
import { graders } from './rows/graders.ts';
import { largeTrials } from './rows/large-trials.ts';
import { scaling } from './rows/scaling.ts';
import { size, sizeOfRun } from './rows/size.ts';

const ROWS = {
  containers,
  chat,
  graders,
  startup,
  scaling,
  size,
  'size-of-run': sizeOfRun,
  'large-trials': largeTrials,
  fixture,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS);
if (!names.every((name) => Object.hasOwn(ROWS, name))) {
  console.error(`Name some of: ${Object.keys(ROWS).join(', ')}.`);
  process.exit(2);
}

const memory = Math.round(totalmem() / 2 ** 30);
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${memory} GiB, Node ${process.versions.node}; scripted provider`,
);
for (const name of names) {
  const figures = await inScene(ROWS[name]).catch((error) => [
    { what: name, measured: error.message, met: false },
  ]);
  for (const { what, measured, value = '', goal = '', met } of figures) {
    console.log(
      `${met ? 'met   ' : 'MISSED'}  ${what.padEnd(52)}${String(value).padEnd(7)}${goal.padEnd(7)}${measured}`,
    );
    if (!met) process.exitCode = 1;
  }
}
