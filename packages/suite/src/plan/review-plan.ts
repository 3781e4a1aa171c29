import { plural } from '@evalq/core';
import { reachOf } from '../load/tool-names.ts';
import { type Case, caseKey, imageFor, type SandboxMode, type Target } from '../manifest.ts';
import { needsSandbox, preparesWorkspace, readsWorkspace } from '../needs-sandbox.ts';
import { Problems } from '../problems.ts';

/** Says what a trial of this case on this target would not do as written. */
type Rule = (testCase: Case, target: Target, sandbox: SandboxMode) => string | false | undefined;

const forAgents =
  (rule: (testCase: Case, target: Extract<Target, { kind: 'agent' }>) => string | false | undefined): Rule =>
  (testCase, target) => {
    const finding = target.kind === 'agent' && rule(testCase, target);
    return finding && `the agent ${target.name} ${finding}`;
  };

const withoutDocker =
  (rule: (testCase: Case, target: Target) => string | false | undefined): Rule =>
  (testCase, target, sandbox) => {
    const finding =
      sandbox === 'process' && needsSandbox({ sandbox }, testCase, target) && rule(testCase, target);
    return finding && `--sandbox process ${finding}`;
  };

const LEAVE_OUT = 'leave such cases out with --filter';

const REFUSALS: Rule[] = [
  forAgents(
    ({ mode }, { agent }) =>
      !agent.command[mode] && `has no command for ${mode} mode; add command.${mode}, or ${LEAVE_OUT}`,
  ),
  forAgents(
    ({ policy }, { agent }) =>
      policy &&
      !agent.policy_env &&
      `cannot enforce a policy; set its policy_env if it reads one, or ${LEAVE_OUT}`,
  ),
  forAgents(
    ({ allow_commands }) =>
      allow_commands && `runs its own commands, so allow_commands cannot be enforced; ${LEAVE_OUT}`,
  ),
  forAgents(({ history }) => history && `cannot be given a history; ${LEAVE_OUT}`),
  forAgents(({ tools }) => tools && `cannot be given a case's tools; ${LEAVE_OUT}`),
  forAgents(({ prompt }) => prompt.length > 1 && `takes one prompt, not several turns; ${LEAVE_OUT}`),
  withoutDocker(
    ({ network }) =>
      network === 'setup' &&
      `cannot cut the network after setup (network: setup); use Docker, or ${LEAVE_OUT}`,
  ),
];

const WARNINGS: Rule[] = [
  withoutDocker(({ resources }) => resources && 'does not enforce resources'),
  withoutDocker(
    (testCase, target) => imageFor(testCase, target) && "ignores the image and uses this machine's programs",
  ),
  (testCase, { kind }) =>
    kind === 'model' &&
    preparesWorkspace(testCase) &&
    !readsWorkspace(testCase) &&
    'a model in chat mode cannot see fixture, files or setup, and no check reads them; set mode: coder if it should',
  ({ policy, tools }, { kind }) => {
    const idle = kind === 'model' && policy?.find(({ pattern }) => reachOf(pattern, tools) === 'chatcli');
    return (
      idle &&
      `the policy pattern "${idle.pattern}" names a tool that only ChatCLI has, and does not limit run_command`
    );
  },
];

/** Refuses what a target or the sandbox cannot honour, and gives warnings about what it will pass over. */
export function reviewPlan(
  cases: readonly Case[],
  targets: readonly Target[],
  sandbox: SandboxMode,
): string[] {
  const findings = (rules: Rule[]) => {
    const found = new Map<string, Set<Case>>();
    for (const target of targets) {
      for (const testCase of cases) {
        for (const rule of rules) {
          const finding = rule(testCase, target, sandbox);
          if (finding) found.set(finding, (found.get(finding) ?? new Set<Case>()).add(testCase));
        }
      }
    }
    return [...found].map(([finding, concerned]) => `${nameSome([...concerned])}: ${finding}`);
  };
  const problems = new Problems();
  for (const refusal of findings(REFUSALS)) problems.add(undefined, refusal);
  problems.throwIfAny();
  return findings(WARNINGS);
}

function nameSome(cases: readonly Case[]): string {
  const named = cases.slice(0, 3).map(caseKey).join(', ');
  return cases.length > 3 ? `${named} and ${plural(cases.length - 3, 'other case')}` : named;
}
