import type { GateSettings } from '@evalq/core';
import { casesByTarget } from '../build/report-targets.ts';
import { isRunnable, isUnfinished } from '../build/verdict.ts';
import { INTERIM_ALPHA } from '../early-stop/boundaries.ts';
import { settlesGate } from '../early-stop/settles-gate.ts';
import { countOf } from '../numbers.ts';
import { checkRates } from '../rates/check-rates.ts';
import { ratedChecksOf } from '../rates/rated-checks.ts';
import type { GatedReport, Report } from '../report.ts';
import { ALPHA, casesNeeded } from '../stats/significance.ts';
import { requireGatedChecks } from './check-gate.ts';
import { compare } from './compare.ts';
import { GATE_RULES, type GateInput } from './gate-rules.ts';
import { gateWarnings } from './gate-warnings.ts';
import { coverageOf, matchBaseline } from './match-baseline.ts';
import { findWorstCases, type WorstCase } from './worst-case.ts';

/** Adds `comparison` and `gate`, in place of any that the report had. Under `advisory` the exit code is 0. */
export function applyGate(report: Report, gate: GateSettings, baseline?: Report): GatedReport {
  const { comparison: _comparison, gate: _gate, ...bare } = report;
  requireGatedChecks(gate, () => report.cases.filter(isRunnable).flatMap(ratedChecksOf));
  const matches = matchBaseline(coverageOf(report), gate, baseline);
  const compared =
    matches.length > 0 ? { ...bare, comparison: compare(bare, matches, gate, baseline) } : bare;
  const failures = failuresOf(compared, gate, findWorstCases(bare, matches, gate, baseline));
  if (report.stopped_early && !settlesGate(report, gate, baseline)) {
    const place = failures.filter(({ exit_code }) => exit_code === 3).length;
    failures.splice(place, 0, {
      exit_code: 4,
      message: 'the run stopped early for another gate, and its cases do not settle this one',
    });
  }
  const advisory = gate.advisory ?? false;
  return {
    ...compared,
    gate: {
      exit_code: advisory ? 0 : (failures[0]?.exit_code ?? 0),
      advisory,
      failures: failures.map(({ message }) => message),
      warnings: gateWarnings(compared, matches, gate, baseline),
    },
  };
}

/** Two reports ask only whether things got worse, so there is no minimum pass rate unless one is given. */
export function compareReports(before: Report, after: Report, gate: GateSettings): GatedReport {
  return applyGate(after, { ...gate, min_pass_rate: gate.min_pass_rate ?? 0 }, before);
}

function failuresOf(report: Report, gate: GateSettings, worstCases: Map<string, WorstCase>) {
  const inputs = gateInputs(report, gate, worstCases);
  const lacksBaseline = gate.mode === 'significant' && !report.comparison && report.schedule === undefined;
  return GATE_RULES.flatMap(({ exit_code, rules }) => {
    const messages = inputs.flatMap(({ name, input }) =>
      rules.flatMap((rule) => rule(input, gate) ?? []).map((reason) => `${name}: ${reason}`),
    );
    if (exit_code === 4 && lacksBaseline) {
      messages.push('--gate significant had nothing to compare with; give --baseline or --baseline-target');
    }
    return messages.map((message) => ({ exit_code, message }));
  });
}

function gateInputs(
  report: Report,
  gate: GateSettings,
  worstCases: Map<string, WorstCase>,
): { name: string; input: GateInput }[] {
  const casesOf = casesByTarget(report);
  const comparisons = report.comparison?.targets ?? [];
  return report.targets
    .filter(({ name }) => name !== gate.baseline_target)
    .map(({ name, summary, checks }) => ({
      name,
      input: {
        summary,
        checks: checks ?? checkRates(casesOf(name)),
        unfinished: countOf(casesOf(name), isUnfinished),
        compared: comparisons.find(({ target }) => target === name),
        worstCase: worstCases.get(name),
        alpha: report.stopped_early ? INTERIM_ALPHA : ALPHA,
        casesNeeded: gate.mode === 'significant' ? casesNeeded(comparisons.length) : 1,
      },
    }));
}
