import { messageOf } from '@evalq/core';
import { type GatedReport, renderJunit, renderMarkdown, renderTerminal } from '@evalq/report';
import { jsonPieces } from '@evalq/store/json-pieces';
import type { PageInput } from '@evalq/viewer/page/write-page';
import type { OutputFlags } from '../flags/types.ts';
import { FILE_FLAGS, writeOutput } from './output-files.ts';
import { escapeControls, print, terminalOptions } from './terminal.ts';

export interface Delivery extends Pick<PageInput, 'baseline' | 'sourceOf'> {
  report: GatedReport;
  render?: typeof renderTerminal;
  /** Files only: nothing on stdout. */
  silent?: boolean;
  /** The self-check of a redacted run. */
  check?: (text: string, where: string) => void;
}

/** Can be read more than once, and so need never be held whole. */
type Pieces = Iterable<string>;

/** Writes every output that the flags ask for, or none if one of them fails the self-check. */
export async function deliver(delivery: Delivery, flags: OutputFlags): Promise<void> {
  const { report, render = renderTerminal, check, silent } = delivery;
  const json: Pieces = { [Symbol.iterator]: () => jsonPieces(report) };
  const page = flags.html === undefined ? [] : await pageOf(delivery);
  const renderers = {
    out: () => json,
    markdown: () => [renderMarkdown(report)],
    junit: () => [renderJunit(report)],
    html: () => page,
  };
  const files = FILE_FLAGS.flatMap((flag) => {
    const path = flags[flag];
    return path === undefined ? [] : [{ path, pieces: renderers[flag]() }];
  });
  const summary = silent ? [] : flags.json ? json : [render(report, terminalOptions())];
  if (check) {
    // The JSON comes first: every other output is made from it, but may escape what is sought.
    for (const pieces of new Set([json, summary, ...files.map((file) => file.pieces)])) {
      if (pieces !== page) for (const piece of pieces) check(piece, 'the report');
    }
  }

  const failures: string[] = [];
  for (const { path, pieces } of files) {
    await writeOutput(path, pieces).catch((error) => failures.push(messageOf(error)));
  }
  for (const piece of summary) await print(escapeControls(piece));
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

/** The page checks its own data, which it may then compress. */
async function pageOf({ report, baseline, sourceOf, check }: Delivery): Promise<Pieces> {
  const { runPage } = await import('@evalq/viewer/page/write-page');
  return runPage({ report, baseline, sourceOf, check: check && ((text) => check(text, 'the report')) });
}
