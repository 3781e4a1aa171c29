import { join } from 'node:path';
import { expect } from 'vitest';
import { casesOf, dataFile, jsonLines, statusOf } from '../support/benchmarks.ts';
import { MODEL, ROOT, test } from '../support/index.ts';

const DATA = dataFile('bfcl/BFCL_v4_simple_python.json');
const questions = jsonLines(DATA);
const truths = jsonLines(dataFile('bfcl/possible_answer.json')).map(
  ({ ground_truth: [call] }) => Object.values(call)[0],
);

/** The arguments made of each one's accepted value number `n`, counted round. */
function acceptedArguments(value, n) {
  if (Array.isArray(value)) return value.map((item) => acceptedArguments(item, n));
  if (typeof value !== 'object') return value;
  const picked = Object.entries(value).map(([key, options]) => [key, options[n % options.length]]);
  return Object.fromEntries(
    picked.flatMap(([key, one]) => (one === '' ? [] : [[key, acceptedArguments(one, n)]])),
  );
}

/** Every copy of a value in which exactly one leaf is wrong. */
function withOneWrong(value) {
  if (typeof value === 'number') return [value + 12_345];
  if (typeof value !== 'object') return [`wrong ${value}`];
  return Object.entries(value).flatMap(([key, inner]) =>
    withOneWrong(inner).map((wrong) => Object.assign(structuredClone(value), { [key]: wrong })),
  );
}

test('passes all 400 through the command, with tools that a provider accepts', async ({ scene }) => {
  const { requests } = await scene.scripted(({ prompt, tools: [name] }) => {
    const isAsked = ({ question, function: [tool] }) =>
      question[0][0].content === prompt && tool.name.replaceAll('.', '_') === name;
    return { calls: [{ name, args: acceptedArguments(truths[questions.findIndex(isAsked)], 0) }] };
  });
  const { code, report } = await scene.report('run', join(ROOT, 'suites/bfcl'), '--dataset', DATA, ...MODEL);
  expect(report.cases.filter(({ trials: [{ status }] }) => status !== 'pass')).toEqual([]);
  expect([code, report.cases.length, requests.length]).toEqual([0, 400, 400]);
  const offered = JSON.stringify(requests.map(({ body }) => body.tools));
  expect(offered).not.toMatch(/"type":"(dict|float|tuple|any)"|"name":"\w*\./);
});

test('passes every accepted value, and no call with an argument wrong, missing or added', async () => {
  const cases = await casesOf('bfcl', DATA);
  expect(cases).toHaveLength(400);
  for (const [index, one] of cases.entries()) {
    const truth = truths[index];
    const expectCalls = async (status, ...calls) => {
      const toolCalls = calls.map((args) => ({
        name: one.tools[0].name,
        args,
        raw_args: JSON.stringify(args),
      }));
      expect(await statusOf(one, { toolCalls }), `${one.id} ${JSON.stringify(calls)}`).toBe(status);
    };
    const most = Math.max(2, ...Object.values(truth).map(({ length }) => length));
    for (let n = 0; n < most; n++) await expectCalls('pass', acceptedArguments(truth, n));
    await expectCalls('pass', one.solution.steps[0].args);

    const right = acceptedArguments(truth, 0);
    for (const wrong of withOneWrong(right)) await expectCalls('fail', wrong);
    for (const [key, options] of Object.entries(truth)) {
      const { [key]: value, ...rest } = right;
      if (!options.includes('')) await expectCalls('fail', rest);
      if (typeof value === 'boolean' && !options.includes(!value))
        await expectCalls('fail', { ...rest, [key]: !value });
    }
    await expectCalls('fail', { ...right, unheard_of: 1 });
    await expectCalls('fail', { unheard_of: 1 }, right);
    await expectCalls('fail');
  }
});
