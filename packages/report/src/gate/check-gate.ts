import { caseKey, type GateSettings, type Manifest, UsageError } from '@evalq/core';
import type { Report } from '../report.ts';
import { matchBaseline, requireEnoughCases } from './match-baseline.ts';

/** Refuses, before anything is spent, a gate that could not do its job on this run. */
export function checkGate(
  manifest: Pick<Manifest, 'cases' | 'targets' | 'schedule'>,
  gate: GateSettings,
  baseline?: Report,
): void {
  const keys = new Set(manifest.cases.filter(({ skip }) => skip === undefined).map(caseKey));
  const targets = manifest.targets.map(({ name, kind }) => ({ name, kind }));
  const matches = matchBaseline({ targets, keys }, gate, baseline);
  if (gate.mode !== 'significant' || matches.length > 0) return;
  // A schedule's baseline is its previous run, which the first one does not have.
  if (manifest.schedule === undefined) {
    throw new UsageError(
      '--gate significant needs something to compare with. Give --baseline or --baseline-target.',
    );
  }
  requireEnoughCases(keys.size, targets.length);
}
