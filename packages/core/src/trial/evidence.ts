import type { z } from 'zod';
import type * as schemas from '../schemas/evidence.ts';

/** All that a candidate did in one trial. */
export type Evidence = z.infer<typeof schemas.evidenceSchema>;

export type CheckOutcome = z.infer<typeof schemas.checkOutcomeSchema>;

/** What the checks of one trial came to, kept so that a regrade need not run them again. */
export type StoredGrading = z.infer<typeof schemas.gradingSchema>;
export type StoredOutcome = StoredGrading['outcomes'][number];

/** The most text that is stored of one trial. */
export const MAX_EVIDENCE_CHARS = 64_000_000;
