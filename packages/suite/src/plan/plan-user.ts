import { type Case, modelName, type Target } from '@evalq/core';
import { type DefaultModel, resolveModel } from '../model-names.ts';
import type { PlanOptions } from './options.ts';

/** The case, with the model of its simulated user as `provider/model`: the flag's, else its own. */
export function withUserModel(testCase: Case, { userModel }: PlanOptions, defaultModel: DefaultModel): Case {
  const user = testCase.simulated_user;
  const model = userModel ?? user?.model;
  if (!user || model === undefined) return testCase;
  const origin = userModel ? '--user-model' : `the simulated_user of case ${testCase.id}`;
  const ref = resolveModel({ model }, origin, defaultModel);
  return { ...testCase, simulated_user: { ...user, model: modelName(ref) } };
}

export function playsItsOwnUser({ simulated_user: user }: Case, { kind }: Target): boolean {
  return kind === 'model' && user !== undefined && user.model === undefined;
}
