import type { ChunkedPayload } from '@evalq/queue';
import type { CaseReport, Report } from '@evalq/report';
import type { Results } from '@evalq/store/read-results';

type Head = Omit<Results, 'report'> & { report: Omit<Report, 'cases'> };

export type ResultsPayload = ChunkedPayload<Head, CaseReport>;

export function packResults({ report: { cases, ...report }, ...rest }: Results): ResultsPayload {
  return { head: { ...rest, report }, rows: cases };
}

export function unpackResults({ head, rows }: ResultsPayload): Results {
  return { ...head, report: { ...head.report, cases: rows } };
}
