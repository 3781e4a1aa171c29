import { isCounted } from '@evalq/core';
import { z } from 'zod';
import { reportCase } from '../build/report-case.ts';
import { reportTargets, type TargetIdentity } from '../build/report-targets.ts';
import { summarize } from '../build/summarize.ts';
import { isDecided } from '../build/verdict.ts';
import { groupBy } from '../group-by.ts';
import { sumOf } from '../numbers.ts';
import { type CaseReport, REPORT_SCHEMA, type Report, type TrialReport } from '../report.ts';
import { caseMode, caseStatus, checkResult, errorSource, passPolicy, trialStatus } from '../schema.ts';

// A report that evalq did not write: `chatcli eval`'s, or a script's with the same fields. Go leaves
// zero values out and writes an empty list as null, so nearly everything is optional.

const amount = z.number().min(0).default(0);
const cost = z.number().min(0).nullable().default(0);
const model = z.object({ provider: z.string().optional(), model: z.string().optional() });

function listOf<Item extends z.ZodType>(item: Item) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const plainTrial = z.object({
  status: trialStatus,
  score: z.number().optional(),
  duration_ms: amount,
  cost_usd: cost,
  judge_cost_usd: cost,
  turns: amount,
  input_tokens: amount,
  output_tokens: amount,
  error_source: errorSource.nullish(),
  checks: listOf(checkResult.partial()),
});

const plainCase = z.object({
  suite: z.string(),
  id: z.string(),
  target: z.string().optional(),
  status: caseStatus,
  mode: caseMode.catch('chat'),
  pass_policy: passPolicy.catch('all'),
  mean_score: z.number().nullish(),
  cost_usd: cost.unwrap().default(null),
  judge_cost_usd: cost,
  trials: listOf(plainTrial),
});

export const plainReport = z.object({
  schema: z.literal(REPORT_SCHEMA),
  run_id: z.string().default(''),
  suites: listOf(z.string()),
  started_at: z.string().default(''),
  finished_at: z.string().default(''),
  duration_ms: amount,
  candidate: model.nullish(),
  self_judged: z.boolean().default(false),
  with_memory: z.boolean().default(false),
  budget_exceeded: z.boolean().default(false),
  cases: z.array(plainCase),
});

/** Works out from the cases every figure that evalq's own reports carry. */
export function fromPlainReport({
  candidate,
  cases: plainCases,
  ...run
}: z.infer<typeof plainReport>): Report {
  const candidateName = [candidate?.provider, candidate?.model].filter(Boolean).join('/') || 'candidate';
  const cases = plainCases.map((plain) => fromPlainCase(plain, plain.target ?? candidateName));
  // `chatcli eval` names a candidate and no targets, and always measures its own agent.
  const kind = candidate && plainCases.every(({ target }) => target === undefined) ? 'agent' : 'model';
  const names = [...groupBy(cases, ({ target }) => target).keys()];
  const identities = names.map((name): TargetIdentity => ({ name, kind, ...candidate }));
  const summary = summarize(cases);
  return {
    ...run,
    generator: 'evalq',
    redacted: false,
    process_sandbox: false,
    budget: {
      max_cost_usd: null,
      spent_usd: (summary.cost_usd ?? 0) + (summary.judge_cost_usd ?? 0),
      unconfirmed_usd: 0,
      overrun_usd: 0,
    },
    halted: [],
    unpriced: [],
    summary,
    targets: reportTargets(identities, cases),
    between_targets: [],
    cases,
  };
}

function fromPlainCase(plain: z.infer<typeof plainCase>, target: string): CaseReport {
  const trials = plain.trials.length > 0 ? plain.trials : impliedTrials(plain);
  const checks = trials.find((trial) => trial.checks.length > 0)?.checks;
  const weight = checks ? sumOf(checks, (check) => check.weight ?? 1) : 1;
  const result = reportCase(plain, target, weight, trials.map(fromPlainTrial));
  // `chatcli eval` calls one pass and two skipped trials a pass; that verdict is not taken over.
  const stated = { ...result, status: plain.status };
  const trusted = isDecided(stated) && result.trials.every(isCounted);
  return { ...(trusted ? stated : result), cost_usd: plain.cost_usd, judge_cost_usd: plain.judge_cost_usd };
}

/** A case that lists no trials stands for one trial with its verdict, or for none if it was skipped. */
function impliedTrials({ status, mean_score }: z.infer<typeof plainCase>): z.infer<typeof plainTrial>[] {
  if (status === 'skipped') return [];
  const verdict = status === 'incomplete' ? { status: 'error', error_source: 'harness' } : { status };
  return [plainTrial.parse({ ...verdict, score: mean_score ?? undefined })];
}

function fromPlainTrial(plain: z.infer<typeof plainTrial>, index: number): TrialReport {
  const { score, error_source, checks, ...figures } = plain;
  return {
    n: index + 1,
    ...figures,
    score: score ?? Number(plain.status === 'pass'),
    // `chatcli eval` does not say whose fault an error was, and counts every one against the candidate.
    ...(plain.status === 'error' && { error_source: error_source ?? 'candidate' }),
    tool_call_count: 0,
    sandbox: 'none',
    checks: checks.map(({ kind = '', label = kind, passed = false, score = 0, weight = 1, ...rest }) => ({
      ...rest,
      kind,
      label,
      passed,
      score,
      weight,
    })),
  };
}
