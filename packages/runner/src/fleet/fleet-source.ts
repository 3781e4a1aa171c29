import type { Case, RunSpec, TrialRecord } from '@evalq/core';
import type { Cursor } from '@evalq/store/read-lines';
import type { RunSource } from '@evalq/store/run-source';
import { sendRequest } from './fleet-results.ts';
import type { Fleet } from './with-fleet.ts';

/** A stored run, read through the fleet's collector. */
export function fleetSource(fleet: Fleet, run: string): RunSource {
  return {
    async manifest() {
      const { head, rows } = await sendRequest<RunSpec, Case>(fleet, { type: 'manifest', run });
      return { ...head, cases: rows };
    },
    async records(from) {
      const { head, rows } = await sendRequest<Cursor, TrialRecord>(fleet, { type: 'records', run, from });
      return { records: rows, next: head };
    },
    async blob(hash) {
      const { rows } = await sendRequest<null, string>(fleet, { type: 'blob', run, hash });
      return Buffer.from(rows.join(''), 'base64');
    },
    async contents(hashes) {
      const { rows } = await sendRequest<null, string>(fleet, { type: 'contents', run, hashes });
      return rows.map((base64) => Buffer.from(base64, 'base64'));
    },
  };
}
