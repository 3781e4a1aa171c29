import { statedScale } from '@evalq/checks/judge/scale';
import { checkSchema } from '@evalq/checks/schema';
import { clip } from '@evalq/core';
import type { Place } from '../../place.ts';
import { childOf } from '../../yaml/node.ts';
import { NotCarriedOver } from '../notes.ts';
import type { Candidate, Providers } from '../providers.ts';
import type { Test } from '../read-tests.ts';
import { resolveTexts, Text } from '../templates/text.ts';
import { schemaCheck, textCheck, type WrittenCheck, withCheckedValue } from './built-in-checks.ts';
import {
  type Assertion,
  type Code,
  numberIn,
  type RowContext,
  readAssertion,
  readCode,
} from './read-assertion.ts';

export interface ConversionContext extends RowContext {
  providers: Providers;
  /** The first one. All of them pass their output through the same transforms. */
  candidate?: Candidate;
  /** Filled with the names of the graders that the checks use. */
  graders: Set<string>;
}

interface Scope extends ConversionContext {
  test: Test;
  /** What the answer goes through before any of the test's assertions sees it. */
  transforms: Code[];
}

/** The types that hosts/promptfoo-assertions.mjs grades. */
const SCRIPTED =
  /^(i?contains(-all|-any)?|equals|starts-with|regex|(is|contains)-json|levenshtein|word-count|javascript|python|assert-set)$/;

const JUDGED = /^(llm-rubric|model-graded-closedqa|(model-graded-)?factuality)$/;

const FACTUALITY = 'The answer does not disagree with the reference on any fact. It may say less, or more.';

const PARSE_IF_JSON = { code: 'try { return JSON.parse(output); }\ncatch { return output; }' };

/** The checks of one row of a test. What cannot be carried over is added to `losses`. */
export function toChecks(test: Test, context: ConversionContext, losses: string[]): WrittenCheck[] {
  const { source, candidate } = context;
  const attempt = <T>(place: Place, step: () => T): T | undefined =>
    source.notes.attempt(place, step, losses);
  const written = [candidate?.transform, test.options.get('transform') ?? test.options.get('postprocess')];
  const transforms = written.flatMap((node) => (node && attempt(node, () => readCode(node, context))) ?? []);
  const scope = {
    ...context,
    test,
    transforms: [...(candidate?.givesJson ? [PARSE_IF_JSON] : []), ...transforms],
  };
  const assertions = test.assertions.flatMap((node) => attempt(node, () => readAssertion(node, scope)) ?? []);

  const { threshold } = test;
  if (!threshold || assertions.length === 0)
    return assertions.flatMap<WrittenCheck>(
      (assertion) => attempt(assertion.place, () => namedCheck(assertion, scope)) ?? [],
    );
  // The weighted mean decides. The assertions are reported beside it where they name a metric.
  const mean = attempt(threshold, () => {
    const set = { type: 'assert-set', not: false, value: undefined, weight: 1, members: assertions };
    return namedCheck({ ...set, place: threshold, threshold: numberIn(threshold, 'threshold') }, scope);
  });
  const reported = assertions.flatMap<WrittenCheck>((assertion) =>
    assertion.metric || !mean
      ? (attempt(assertion.place, () => namedCheck({ ...assertion, weight: 0 }, scope)) ?? [])
      : [],
  );
  return mean ? [mean, ...reported] : reported;
}

function namedCheck(assertion: Assertion, scope: Scope): WrittenCheck {
  const { metric, weight, type } = assertion;
  const body = toCheck(assertion, scope);
  const name =
    metric || (body.script || body.all || body.regex || body.not_regex ? describe(assertion) : undefined);
  const check = { name, ...body, ...(weight === 0 ? { gate: false } : weight !== 1 && { weight }) };
  const [issue] = checkSchema.safeParse(resolveTexts(check, 'value')).error?.issues ?? [];
  if (issue) throw new NotCarriedOver(`${type}: ${issue.path.join('.')} ${issue.message}`);
  return check;
}

function describe({ type, not, value, threshold }: Assertion): string {
  const { code, file } = Object(value);
  const subject = value instanceof Text ? value.parts.join('') : (code ?? file?.replace(/.*\//, ''));
  const words = [
    `${not ? 'not-' : ''}${type}`,
    subject ?? (threshold === undefined ? '' : `of ${threshold}`),
  ];
  return clip(words.join(' ').replace(/\s+/g, ' ').trim(), 70);
}

function toCheck(written: Assertion, scope: Scope): WrittenCheck {
  const assertion = withCheckedValue(written);
  const { type, not, value, threshold, members, transform } = assertion;
  if (type === 'cost' || type === 'latency') {
    if (not || threshold === undefined) throw new NotCarriedOver(`${type} that is not an upper limit`);
    return type === 'cost' ? { max_cost_usd: threshold } : { max_duration: `${threshold}ms` };
  }
  if (type === 'assert-set' && not) throw new NotCarriedOver('the assertion not-assert-set');
  if (type === 'assert-set' && threshold === undefined && members.every(({ weight }) => weight > 0))
    return { all: members.map((member) => toCheck(member, scope)) };

  const transforms = [...scope.transforms, ...(transform ? [transform] : [])];
  // Parsing leaves a JSON answer the same value, so a schema can read the answer itself.
  const onlyParses = transforms.every(
    (step) =>
      step === PARSE_IF_JSON || ('code' in step && /^JSON\.parse\(output\);?$/.test(step.code.trim())),
  );
  if (JUDGED.test(type) && !not && transforms.every((step) => step === PARSE_IF_JSON))
    return judgeCheck(assertion, scope);
  if (/^(is|contains)-json$/.test(type) && value && !not && onlyParses)
    return { all: [scriptCheck({ ...assertion, value: undefined }, scope), schemaCheck(assertion)] };
  return (transforms.length === 0 && textCheck(assertion)) || scriptCheck(assertion, scope);
}

function judgeCheck({ type, value, threshold, place, ...own }: Assertion, scope: Scope): WrittenCheck {
  const { test, providers, source } = scope;
  if (own.rubricPrompt ?? test.options.get('rubricPrompt'))
    throw new NotCarriedOver(`${type} with a rubricPrompt`);
  if (!(value instanceof Text)) throw new NotCarriedOver(`${type}, whose value is not a text`);
  const scale = type === 'llm-rubric' ? scaleOf(value.value, threshold) : undefined;
  const provider = source.include(own.provider ?? test.options.get('provider'));
  const target = provider && providers.read(childOf(provider, 'text') ?? provider).target;
  const { model, temperature, max_output_tokens }: Record<string, unknown> = target ?? {};
  const who = model ? '' : ", and is the candidate's own model unless you pass --judge-model";
  source.notes.add('changed', { file: place.file }, `${type}: the judge is asked in evalq's words${who}`);
  const question = type.endsWith('factuality') ? { rubric: FACTUALITY, reference: value } : { rubric: value };
  return {
    judge: { ...question, scale, threshold: threshold || undefined, model, temperature, max_output_tokens },
  };
}

/**
 * promptfoo holds the judge's raw score to the threshold, as evalq does with one above 1. Without such a threshold,
 * its judge passes whatever score it sees fit, so there is no pass mark to carry over.
 */
function scaleOf(rubric: string, threshold = 0): number[] | undefined {
  const scale = statedScale(rubric);
  if (!scale || (threshold > 1 && threshold <= scale[1])) return scale;
  throw new NotCarriedOver(
    `llm-rubric on a scale of ${scale.join(' to ')}: set its threshold to the lowest score that passes, above 1, and import again`,
  );
}

function scriptCheck(assertion: Assertion, scope: Scope): WrittenCheck {
  const used = [...scope.transforms];
  const configOf = (written: Assertion, isMember: boolean): object => {
    const { type, not, value, threshold, weight, config, normalize, transform, members, place } =
      withCheckedValue(written);
    const name = `${not ? 'not-' : ''}${type}`;
    const isJson = /^(is|contains)-json$/.test(type);
    if (!SCRIPTED.test(type) || (isJson && value) || name === 'not-contains-json') {
      const where = isMember ? ' in a weighted mean' : JUDGED.test(type) && !not ? ' after a transform' : '';
      throw new NotCarriedOver(`the assertion ${name}${isJson && value ? ' with this schema' : ''}${where}`);
    }
    if (type === 'contains-json')
      scope.source.notes.add(
        'changed',
        place,
        'contains-json takes only valid JSON, and not {a: 1} as promptfoo does',
      );
    if (transform) used.push(transform);
    if (type === 'javascript' || type === 'python') used.push(value as Code);
    return {
      type: name,
      // A field that stands alone in `config` would be filled in as a number where the row has one.
      value: resolveTexts(value, 'value'),
      ...{ threshold, config, normalize, transform, weight: isMember && weight !== 1 ? weight : undefined },
      assert: type === 'assert-set' ? members.map((member) => configOf(member, true)) : undefined,
    };
  };
  const config = {
    ...configOf(assertion, false),
    transforms: scope.transforms.length > 0 ? scope.transforms : undefined,
  };
  const files = [
    ...new Set(used.flatMap((code) => ('file' in code && scope.codeFiles.get(code.file)) || [])),
  ];
  // Only a grader that is TypeScript itself can import TypeScript.
  const path = `promptfoo-assertions.${files.some((file) => /\.m?ts$/.test(file)) ? 'mts' : 'mjs'}`;
  scope.graders.add(path);
  return { script: { path, config, files: files.length > 0 ? files : undefined } };
}
