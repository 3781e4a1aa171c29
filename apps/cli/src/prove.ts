import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { leakCheck } from '@evalq/core';
import { proveCases, renderProof } from '@evalq/report';
import { EXIT } from './exit-codes.ts';
import type { RunFlags } from './flags/types.ts';
import { LocalRun } from './fleet/local-run.ts';
import { ownAbilities, runHere } from './fleet/run-here.ts';
import { print, printLine, terminalOptions } from './output/terminal.ts';
import type { Project } from './project.ts';
import { isSkippedForKeys } from './submission/check-workers.ts';
import { draftRun } from './submission/draft-run.ts';

/** A proof is a run of `solution` and `nothing`, in a data directory that is thrown away. */
export async function prove(
  paths: string[],
  flags: RunFlags & { quiet?: boolean },
  project: Project,
): Promise<number> {
  const proving = { ...flags, target: ['solution', 'nothing'], trials: 1 };
  const draft = await draftRun(paths, proving, project, { ungated: true });
  await isSkippedForKeys(draft.lanes, [ownAbilities(project, flags)], {});

  const dataDir = await mkdtemp(join(tmpdir(), 'evalq-proof-'));
  try {
    const run = new LocalRun(dataDir, draft.manifest.run_id);
    if (!(await runHere(run, draft, project, flags))) return EXIT.interrupted;
    const { report, sentinels } = await run.read(false);
    if (report.stop_reason === 'cancelled') return EXIT.interrupted;
    const proof = proveCases(report, draft.manifest);
    const text = renderProof(proof, terminalOptions());
    leakCheck(sentinels)(text, 'the proof');
    await print(text);
    for (const { suite, id, target, trials } of report.cases) {
      const kept = trials[0]?.kept;
      if (kept) await printLine(`Kept ${kept.name} on ${kept.host}: ${suite}/${id} (${target})`);
    }
    return proof.ok ? EXIT.ok : EXIT.unproved;
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}
