import { leakCheck } from '@evalq/core';
import { renderProof } from '@evalq/report';
import { proveSuites } from '@evalq/runner/local/prove-suites';
import { terminalContext } from './context.ts';
import { EXIT } from './exit-codes.ts';
import type { RunFlags } from './flags/types.ts';
import { print, printLine, terminalOptions } from './output/terminal.ts';

export async function prove(paths: string[], flags: RunFlags & { quiet?: boolean }): Promise<number> {
  // Half of a proof's trials are meant to fail, so its progress gives no verdicts.
  const context = terminalContext(flags, ({ done, total }) => `${done}/${total} trials`);
  const { proof, report, sentinels } = await proveSuites(paths, flags, context);
  const text = renderProof(proof, terminalOptions());
  leakCheck(sentinels)(text, 'the proof');
  await print(text);
  for (const { suite, id, target, trials } of report.cases) {
    const kept = trials[0]?.kept;
    if (kept) await printLine(`Kept ${kept.name} on ${kept.host}: ${suite}/${id} (${target})`);
    const workdir = target === 'solution' && trials[0]?.status !== 'pass' && trials[0]?.unwritable_workdir;
    if (workdir)
      await printLine(
        `${suite}/${id} cannot write its image's WORKDIR, ${workdir}. Does it need workdir: image?`,
      );
  }
  return proof.ok ? EXIT.ok : EXIT.unproved;
}
