import { posix } from 'node:path';
import { CODER_TOOLS } from '@evalq/checks/tools/coder-verbs';
import { suggestPattern, toolSourceOf } from '../load/tool-names.ts';
import { suggest } from '../nearest.ts';
import type { WrittenCase } from '../schema/case-schema.ts';
import { isInsideTrial } from '../schema/mcp-schema.ts';

interface CaseProblem {
  path: PropertyKey[];
  message: string;
}

/** A key taken from `defaults` is meant for the cases that it fits, so only a case's own can be out of place. */
type Rule = (written: WrittenCase, isOwn: (key: string) => boolean) => Iterable<CaseProblem>;

/** For the keys that a step has too. */
const STEP_RULES: Rule[] = [
  function* gradeFilesRule({ grade_files = {}, run_as, workdir = '/workspace' }) {
    if (run_as === 'root' || workdir === 'image') return;
    const places = [workdir, '/tmp', '/var/tmp'].map((place) => posix.join(place, '/'));
    for (const path of Object.keys(grade_files).filter(posix.isAbsolute)) {
      if (!places.some((place) => posix.join(posix.dirname(path), '/').startsWith(place)))
        yield {
          path: ['grade_files', path],
          message: `only root can write ${path}; set run_as: root, or use a relative path`,
        };
    }
  },

  function* solutionRule({ solution, tools = [], mcp, mode }) {
    if (solution?.script !== undefined && mode !== 'coder')
      yield { path: ['solution', 'script'], message: 'a chat case runs no script; set mode: coder' };
    for (const [index, { tool }] of solution?.steps.entries() ?? []) {
      const known = [...(mode === 'coder' ? CODER_TOOLS : []), ...tools.map(({ name }) => name)];
      if (known.includes(tool) || toolSourceOf(tool, { mcp }) === 'mcp') continue;
      const advice = CODER_TOOLS.includes(tool) ? 'set mode: coder' : suggest(tool, known);
      yield {
        path: ['solution', 'steps', index],
        message: `the solution calls ${tool}, which is not one of its tools; ${advice}`,
      };
    }
  },
];

const RULES: Rule[] = [
  ...STEP_RULES,

  function* checksRule({ checks = [] }) {
    if (checks.length === 0) {
      yield {
        path: ['checks'],
        message: 'has no check (after any `when`), so it would pass whatever the answer; add one',
      };
    } else if (checks.every(({ gate }) => gate === false)) {
      yield {
        path: ['checks'],
        message: 'has only checks with gate: false, so it would pass whatever the answer; let one decide',
      };
    }
  },

  function* toolsRule({ tools = [], mode }) {
    const taken = mode === 'coder' ? [...CODER_TOOLS] : [];
    for (const [index, { name }] of tools.entries()) {
      if (taken.includes(name))
        yield { path: ['tools', index], message: `already has a tool called ${name}; rename this one` };
      taken.push(name);
    }
  },

  function* policyRule({ policy = [], tools, mcp, mode }, isOwn) {
    for (const [index, { pattern }] of policy.entries()) {
      const path = ['policy', index];
      const source = toolSourceOf(pattern, { tools, mcp, mode });
      if (!source) {
        yield {
          path,
          message: `the policy pattern "${pattern}" can match no tool; ${suggestPattern(pattern, tools)}`,
        };
      } else if (pattern.trim().endsWith('*')) {
        yield {
          path,
          message: `the policy pattern "${pattern}" is the start of a call, not a glob; leave out the *`,
        };
      } else if (source === 'workspace' && mode !== 'coder' && isOwn('policy')) {
        yield {
          path,
          message: `a chat case has no workspace tools for the policy pattern "${pattern}" to match; set mode: coder`,
        };
      }
    }
  },

  function* mcpRule({ mcp = {}, services }) {
    for (const [name, { url }] of Object.entries(mcp)) {
      if (url === undefined || isInsideTrial(url, services)) continue;
      yield {
        path: ['mcp', name, 'url'],
        message: `an MCP server runs inside the trial, so the host of its url must be localhost or one of the case's services`,
      };
    }
  },

  function* userRule({ simulated_user: user, tools, mcp, mode }) {
    for (const name of user?.stop_on_tool ?? []) {
      const source = toolSourceOf(name, { tools, mcp, mode });
      if (source && (source !== 'workspace' || mode === 'coder')) continue;
      yield {
        path: ['simulated_user', 'stop_on_tool'],
        message: `stop_on_tool names ${name}, which is not one of its tools; ${suggestPattern(name, tools)}`,
      };
    }
  },

  function* jailRule({ allow_commands, mode }, isOwn) {
    if (allow_commands && mode !== 'coder' && isOwn('allow_commands')) {
      yield {
        path: ['allow_commands'],
        message: 'a chat case runs no command for allow_commands to limit; set mode: coder',
      };
    }
  },

  function* networkRule({ network, setup = [] }, isOwn) {
    if (network === 'setup' && setup.length === 0 && isOwn('network')) {
      yield {
        path: ['network'],
        message: 'network: setup is for setup commands, and there are none; add some, or use network: open',
      };
    }
  },

  function* environmentRule(written, isOwn) {
    const { run_as, user, shell, allow_commands, ready, ready_timeout } = written;
    if (user !== undefined && run_as !== 'root')
      yield {
        path: ['user'],
        message: 'user names a Unix user, so set run_as: root. What the user says goes under prompt',
      };
    if (shell === 'bash' && allow_commands)
      yield { path: ['shell'], message: 'allow_commands runs no shell; leave out one of the two' };
    if (ready_timeout && !ready && isOwn('ready_timeout'))
      yield { path: ['ready_timeout'], message: 'ready_timeout is for a ready command; add one' };
  },

  function* setupCacheRule(written) {
    const key = (['services', 'entrypoint', 'ready'] as const).find((name) => written[name]);
    if (key && written.setup_cache && written.setup?.length)
      yield {
        path: ['setup_cache'],
        message: `setup_cache shares only files, not the running servers that go with ${key}; set setup_cache: false for this case`,
      };
  },

  function* stepsRule(written, isOwn) {
    const { steps, step_score } = written;
    if (step_score && !steps) yield { path: ['step_score'], message: 'step_score is for steps; add some' };
    for (const key of steps ? ['prompt', 'solution'].filter(isOwn) : [])
      yield { path: [key], message: `each step has its own ${key}; move this one into a step` };
    for (const [index, { name, checks, solution, grade_files }] of steps?.entries() ?? []) {
      const at = ['steps', index];
      if (steps?.findIndex((other) => other.name === name) !== index)
        yield { path: at, message: `two steps have one name, ${name}; rename one` };
      if (checks.every(({ gate }) => gate === false))
        yield {
          path: at,
          message: `the step ${name} has no check that decides (after any \`when\`); add one`,
        };
      for (const rule of STEP_RULES) {
        for (const { path, message } of rule({ ...written, solution, grade_files }, isOwn))
          yield { path: [...at, ...path], message };
      }
    }
  },
];

/** What is wrong with a case whose keys are each right by themselves. */
export function caseProblems(written: WrittenCase, isOwn: (key: string) => boolean): CaseProblem[] {
  return RULES.flatMap((rule) => [...rule(written, isOwn)]);
}
