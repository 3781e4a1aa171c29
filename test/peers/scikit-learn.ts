// `npm run peer -- scikit-learn <python>`: scikit-learn works out the figures of `classify` from the same answers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { LABELS, SEEDED_ANSWERS } from '@evalq/report/testing/classified';
import { Scene } from '../support/scene.ts';

const [python] = process.argv.slice(2);
assert.ok(python, 'Name a Python, after `pip install scikit-learn`.');

const CLASSIFY = `
columns = labels + ["(none)", "(several)"]
precision, recall, f1, support = metrics.precision_recall_fscore_support(
    truth, given, labels=labels, average=None, zero_division=0)
figures = {
    "labels": [dict(label=row[0], support=int(row[1]), precision=row[2], recall=row[3], f1=row[4])
               for row in zip(labels, support, precision, recall, f1)],
    "matrix": metrics.confusion_matrix(truth, given, labels=columns)[:len(labels)].tolist(),
    "macro_f1": metrics.f1_score(truth, given, labels=labels, average="macro", zero_division=0),
    "weighted_f1": metrics.f1_score(truth, given, labels=labels, average="weighted", zero_division=0),
}`;

/** Runs `script` with each of `variables` set, and gives the `figures` that it leaves. */
function peer(script, variables) {
  const head = 'import json, sys\nfrom sklearn import metrics\nglobals().update(json.load(sys.stdin))';
  const program = `${head}${script}\nprint(json.dumps(figures))`;
  return JSON.parse(
    execFileSync(python, ['-c', program], { input: JSON.stringify(variables), encoding: 'utf8' }),
  );
}

const rounded = (figures) =>
  JSON.parse(JSON.stringify(figures), (_, value) =>
    typeof value === 'number' ? Number(value.toFixed(9)) : value,
  );

async function classify(scene) {
  await scene.scripted(({ prompt }) => SEEDED_ANSWERS[Number(prompt)].answer);
  scene.write(
    'rows.json',
    JSON.stringify(SEEDED_ANSWERS.map(({ expected }, index) => ({ expected, index }))),
  );
  const checks = [{ classify: { expected: '{{ expected }}', labels: LABELS } }];
  scene.write('s.yaml', {
    cases: [{ id: 'c', dataset: { path: 'rows.json' }, prompt: '{{ index }}', checks }],
  });
  const { report } = await scene.report('run', 's.yaml', '--model', 'scripted/m');
  const figures = peer(CLASSIFY, {
    labels: LABELS,
    truth: SEEDED_ANSWERS.map(({ expected }) => expected),
    given: SEEDED_ANSWERS.map(({ given }) => given),
  });
  assert.deepEqual(rounded(report.targets[0].checks[0].classification), rounded(figures));
  console.log(
    `classify agrees on ${SEEDED_ANSWERS.length} scripted answers: ${JSON.stringify(rounded(figures))}`,
  );
}

for (const check of [classify]) {
  const scene = new Scene();
  try {
    await check(scene);
  } finally {
    await scene.close();
  }
}
