import { type Check, distinctModels, judgeFor, type ModelRef, type RunSpec, type Target } from '@evalq/core';
import type { JudgeSpec } from '../kinds/judge.ts';
import { leavesOf } from '../members.ts';
import { needsJudge } from '../needs.ts';

type Run = Pick<RunSpec, 'judge'>;

/** The model that grades one judge check: its own, which planning spelled as `provider/model`, else the target's judge. */
export function judgeOf(run: Run, target: Target, leaf: Check): ModelRef | undefined {
  const { model: name } = leaf.spec as JudgeSpec;
  if (name === undefined) return judgeFor(run, target);
  const [provider = '', ...rest] = name.split('/');
  return { provider, model: rest.join('/') };
}

export function judgesOf(run: Run, target: Target, checks: readonly Check[]): ModelRef[] {
  const judged = checks.flatMap(leavesOf).filter(needsJudge);
  return distinctModels(judged.flatMap((leaf) => judgeOf(run, target, leaf) ?? []));
}
