import { leavesOf, membersOf } from '@evalq/checks/members';
import { needsJudge } from '@evalq/checks/needs';
import { type Case, type Check, caseKey, modelName } from '@evalq/core';
import type { Config } from '../load/load-config.ts';
import type { Suite } from '../load/load-suites.ts';
import { type DefaultModel, resolveModel } from '../model-names.ts';
import type { JudgeSettings } from '../schema/fields.ts';

interface Sources {
  suites: readonly Suite[];
  config: Config;
  defaultModel: DefaultModel;
  /** False for a run that asks no judge, not even a check's own. */
  asksJudges: boolean;
}

/** Whether a judge check names no model of its own. */
export function needsRunJudge({ checks }: Case): boolean {
  return checks.flatMap(leavesOf).some((leaf) => needsJudge(leaf) && !(leaf.spec as JudgeSettings).model);
}

/**
 * Spells out each judge check's own model, and gives it the temperature and output limit of its suite's judge or
 * evalq.yaml's. They are then part of the check's fingerprint, so a regrade asks again when one changes.
 */
export function planJudgeChecks(testCase: Case, { suites, config, defaultModel, asksJudges }: Sources): Case {
  if (!testCase.checks.some(needsJudge)) return testCase;
  const shared = { ...config.judge, ...suites.find(({ name }) => name === testCase.suite)?.judge };
  const origin = `a judge check of ${caseKey(testCase)}`;
  const plan = (check: Check): Check => {
    const members = membersOf(check);
    if (members) return { ...check, spec: members.map(plan) };
    if (!needsJudge(check)) return check;
    const own = check.spec as JudgeSettings;
    const model = own.model && modelName(resolveModel({ model: own.model }, origin, defaultModel));
    const { temperature = shared.temperature, max_output_tokens = shared.max_output_tokens } = own;
    const spec = { ...own, model: asksJudges ? model : undefined, temperature, max_output_tokens };
    return { ...check, spec: JSON.parse(JSON.stringify(spec)) };
  };
  return { ...testCase, checks: testCase.checks.map(plan) };
}
