import { figure, instantProvider, secondsOf, TERMS, writeChatSuite } from '../measure.ts';

const TRIALS = 2000;

const GRADERS = {
  'grade.py': 'def grade(trial):\n    return "ok" in trial.answer\n',
  'grade.ts': "export default ({ answer }: { answer: string }) => answer.includes('ok');\n",
};

export async function graders(scene) {
  await instantProvider(scene);
  const figures = [];
  for (const [name, source] of Object.entries(GRADERS)) {
    scene.write(`suites/${name}`, source);
    writeChatSuite(scene, TRIALS, { script: name });
    const seconds = await secondsOf(() => scene.evalq('run', ...TERMS, '--concurrency', 32));
    const rate = { value: TRIALS / seconds, least: 100 };
    figures.push(figure(`2,000 chat trials graded by ${name}, a second`, `${seconds.toFixed(1)} s`, rate));
  }
  return figures;
}
