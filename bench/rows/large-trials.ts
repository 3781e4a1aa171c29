import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { figure, secondsOf, TERMS, watchMemory, writeChatSuite } from '../measure.ts';

const TRIALS = 8000;
const ANSWER_BYTES = 250_000;

export async function largeTrials(scene) {
  // Words from a vocabulary of 4,096, which gzip shrinks about as much as it does prose.
  const vocabulary = Array.from({ length: 4096 }, () => randomBytes(4).toString('base64url'));
  const picks = new Uint16Array(randomBytes(2 ** 17).buffer);
  const text = Array.from(picks, (pick) => vocabulary[pick % 4096]).join(' ');
  const answer = ({ index }) => ({
    text: `ok ${text.slice(index, index + ANSWER_BYTES)}`,
    usage: { output: 1 },
  });
  await scene.scripted(answer, { keepRequests: false });
  await scene.startRedis();
  const collector = watchMemory(await scene.collector());
  await scene.worker('--concurrency', 8);
  writeChatSuite(scene, TRIALS);

  const figures = [];
  async function measure(what, ...args) {
    const command = scene.start(...args);
    const memory = watchMemory(command);
    const seconds = await secondsOf(() => command.done);
    figures.push(figure(`${what}, MB`, `${seconds.toFixed(1)} s`, { value: memory(), most: 500 }));
    return seconds;
  }

  await measure('submit', 'submit', ...TERMS, '--out', 'report.json');
  const { run_id: id, cases } = scene.json('report.json');
  const outputs = ['--out', 'r.json', '--markdown', 'r.md', '--junit', 'r.xml', '--html', 'r.html'];
  for (const [place, ...where] of [['Fleet'], ['Disk', '--data-dir', 'collected']]) {
    await measure(`${place}: report in every form`, 'report', id, ...outputs, ...where);
    const seconds = await measure(`${place}: show`, 'show', id, cases.at(-1).id, ...where);
    figures.push(figure(`${place}: show, seconds`, '', { value: seconds, most: 2 }));
    await measure(`${place}: export`, 'export', id, '--format', 'jsonl', '--out', 'trials.jsonl', ...where);
    rmSync(scene.path('trials.jsonl'));
  }
  return [...figures, figure('Collector, MB', 'over all of these', { value: collector(), most: 500 })];
}
