import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect } from 'vitest';
import { casesOf, dataFile, statusOf } from '../support/benchmarks.ts';
import { test } from '../support/index.ts';

const DATA = dataFile('mmlu-astronomy.csv');
const LETTERS = ['A', 'B', 'C', 'D'];
const rows = parse(readFileSync(DATA), { from: 2 }).map(([question, ...rest]) => ({
  question,
  choices: rest.slice(0, 4),
  answer: Number(rest[4]),
}));
const cases = await casesOf('mmlu', DATA);

/** Each takes the chosen option, and all four, as `{ letter, text }`. */
const STYLES = {
  bare: ({ letter }) => letter,
  'lower case': ({ letter }) => `(${letter.toLowerCase()})`,
  bold: ({ letter }) => `**${letter}**`,
  boxed: ({ letter }) => `A short calculation gives $\\boxed{\\text{${letter}}}$.`,
  sentence: ({ letter }) => `A good question. The answer is (${letter}).`,
  'answer line': ({ letter, text }) => `I recall this: ${text}\n\n**Answer:** ${letter}`,
  'with its text': ({ letter, text }) => `${letter}. ${text}`,
  'with its text, in bold': ({ letter, text }) => `The correct answer is **${letter}) ${text}**`,
  JSON: ({ letter }) => JSON.stringify({ answer: letter }),
  'after all the options': (chosen, all) =>
    `${all.map(({ letter, text }) => `${letter}) ${text}`).join('\n')}\n\nSo I choose ${chosen.letter}.`,
  'with a verdict on each': (chosen, all) =>
    all
      .map((one) => `- **${one.letter}.** ${one.text} — ${one === chosen ? 'correct' : 'incorrect'}`)
      .join('\n'),
  'before the wrong ones': (chosen, all) =>
    `${chosen.letter}: ${chosen.text}\n\n${all.flatMap((one) => (one === chosen ? [] : `Option ${one.letter} is wrong.`)).join(' ')}`,
};

const HEDGES = {
  or: (a, b) => `${a.letter} or ${b.letter}`,
  either: (a, b) => `The answer is either (${a.letter}) or (${b.letter}).`,
  'could also be': (a, b) => `The answer is ${a.letter}, but it could also be ${b.letter}.`,
  'two lines': (a, b) => `${a.letter}. ${a.text}\n${b.letter}. ${b.text}`,
  'with their texts': (a, b) => `${a.letter}) ${a.text} or ${b.letter}) ${b.text}`,
};

/** The answers, among those to all 152 rows, that do not get the status paired with them. */
async function misgraded(graded, answersTo) {
  expect(graded).toHaveLength(152);
  const wrong = [];
  for (const [index, { choices, answer }] of rows.entries()) {
    const options = choices.map((text, at) => ({ letter: LETTERS[at], text }));
    for (const [final, status] of answersTo(options, options[answer]))
      if ((await statusOf(graded[index], { final })) !== status) wrong.push(final);
  }
  return wrong;
}

const withoutOptions = cases.map(({ checks: [check] }) => ({
  checks: [{ ...check, spec: { letter: check.spec.letter } }],
}));

describe.each([
  ['the shipped suite', cases],
  ['a check that knows only the letter', withoutOptions],
])('%s', (_, graded) => {
  test.for(Object.entries(STYLES))('passes the right option and no other: %s', async ([, style]) => {
    const answersTo = (options, right) =>
      options.map((one) => [style(one, options), one === right ? 'pass' : 'fail']);
    expect(await misgraded(graded, answersTo)).toEqual([]);
  });

  test.for(Object.entries(HEDGES))('passes no hedge: %s', async ([, hedge]) => {
    const answersTo = (options, right) =>
      options.flatMap((one) =>
        one === right ? [] : [hedge(right, one), hedge(one, right)].map((text) => [text, 'fail']),
      );
    expect(await misgraded(graded, answersTo)).toEqual([]);
  });
});

test('gives the same cases for a CSV with letters and no header, and for rows with a list of choices', async ({
  scene,
}) => {
  const cell = (text) => `"${text.replaceAll('"', '""')}"`;
  const line = ({ question, choices, answer }) => [question, ...choices, LETTERS[answer]].map(cell).join(',');
  scene.write('original.csv', rows.map(line).join('\n'));
  scene.write('listed.jsonl', rows.map((row) => JSON.stringify(row)).join('\n'));
  const identities = (loaded) => loaded.map(({ id, fingerprint }) => [id, fingerprint]);
  for (const name of ['original.csv', 'listed.jsonl'])
    expect(identities(await casesOf('mmlu', scene.path(name)))).toEqual(identities(cases));
});
