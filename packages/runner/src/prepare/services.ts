import {
  type Case,
  caseKey,
  isRowField,
  type Manifest,
  modelName,
  type ServiceInfo,
  someOf,
  type Target,
  UsageError,
} from '@evalq/core';
import type { Submission } from '@evalq/queue';
import { missingFields } from '@evalq/suite/missing-fields';
import { LEAVE_OUT } from '@evalq/suite/unsupported-features';
import { trialModels } from '@evalq/trial/trial-models';
import type { ApiOf } from './estimate.ts';

/** Notes on each target that is a service how it is asked, so that `--reuse` and `regrade` see a change. */
export function withServices(manifest: Manifest, apiOf: ApiOf): Manifest {
  if (manifest.regraded_from) return manifest;
  const targets = manifest.targets.map((target) => {
    const api = target.model && apiOf(target.model);
    if (typeof api !== 'object') return target;
    const fields = api.placeholders.filter(isRowField).map(({ field }) => field);
    return { ...target, service: { fields, fingerprint: api.fingerprint, has_context: api.hasContext } };
  });
  return { ...manifest, targets };
}

/** Refuses what a service would be asked to do and cannot, or would never be told. */
export function refuseServiceMisuse({ manifest, lanes }: Submission, apiOf: ApiOf): void {
  const found = new Map<string, Set<string>>();
  for (const lane of lanes) {
    const target = manifest.targets[lane.target];
    if (!target || lane.models.every((model) => typeof apiOf(model) === 'string')) continue;
    for (const testCase of lane.cases.flatMap((index) => manifest.cases[index] ?? [])) {
      for (const { role, ref } of trialModels(manifest, testCase, target)) {
        const api = apiOf(ref);
        if (typeof api === 'string' || (lane.gradesOnly && role !== 'judge')) continue;
        const problems =
          role === 'candidate'
            ? candidateProblems(testCase, target, api, manifest.redact)
            : [
                `cannot be the ${role === 'judge' ? role : 'simulated user'}; name a model with --${role}-model`,
              ];
        for (const problem of problems) {
          const message = `${modelName(ref)} is an HTTP service, and ${problem}`;
          found.set(message, (found.get(message) ?? new Set<string>()).add(caseKey(testCase)));
        }
      }
    }
  }
  if (found.size > 0)
    throw new UsageError(
      [...found].map(([message, keys]) => `${someOf([...keys], 3)}: ${message}`).join('\n'),
    );
}

function candidateProblems(
  testCase: Case,
  target: Target,
  { placeholders }: ServiceInfo,
  redact: boolean,
): string[] {
  if (target.kind === 'agent') return [`cannot be the model of the agent ${target.name}`];
  const { mode, tools, mcp, history = [], prompt, system } = testCase;
  const hasTurns = prompt.length > 1 || testCase.simulated_user !== undefined;
  const uses = (...names: string[]) => placeholders.some(({ field }) => names.includes(field));
  const noPlace = (what: string, names: string[]) =>
    !uses(...names) && `its body has no place for ${what}; add {{${names.join('}} or {{')}}}`;
  return [
    (mode === 'coder' || tools || mcp || history.some((entry) => 'tool' in entry)) &&
      `cannot be given tools or their results; ${LEAVE_OUT}`,
    testCase.attachments && `cannot be given attachments; ${LEAVE_OUT}`,
    (system || target.system) && noPlace('the system prompt', ['system', 'messages']),
    history.length > 0 && noPlace('the history', ['messages']),
    (target.prompt || hasTurns) && noPlace('the prompt', ['prompt', 'messages']),
    hasTurns && noPlace('earlier turns', ['conversation_id', 'messages']),
    (target.temperature ?? target.max_output_tokens) !== undefined &&
      `takes no temperature or max_output_tokens; put its own fields in the params of target ${target.name}`,
    ...missingFields(testCase, placeholders.filter(isRowField), redact).map((why) => `its body ${why}`),
  ].filter((problem): problem is string => Boolean(problem));
}
