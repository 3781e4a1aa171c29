import { leakCheck } from '@evalq/core';
import { renderCase } from '@evalq/report';
import { EXIT } from '../exit-codes.ts';
import type { WhereFlags } from '../flags/types.ts';
import { withResults } from '../fleet/with-results.ts';
import { print, terminalOptions } from '../output/terminal.ts';

export function show(id: string, caseName: string, flags: WhereFlags): Promise<number> {
  return withResults(id, flags, { whileGoing: true }, async (read) => {
    const { report, sentinels } = await read(caseName);
    const text = renderCase(report, caseName, terminalOptions());
    leakCheck(sentinels)(text, 'the case');
    await print(text);
    return EXIT.ok;
  });
}
