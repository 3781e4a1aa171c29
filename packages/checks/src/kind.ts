import type { z } from 'zod';
import type { Grading } from './check.ts';
import type { Outcome } from './outcome.ts';
import type { Workspace } from './workspace/workspace.ts';

export interface Context extends Pick<Grading, 'evidence' | 'judge' | 'missingPrograms' | 'signal'> {
  workspace: Workspace;
  ignoreCase: boolean;
}

export interface Kind<Spec = unknown> {
  schema: z.ZodType<Spec>;
  needs?: 'workspace' | 'judge';
  /** Whether `ignore_case` makes a difference. Where it does not, it is refused. */
  foldsCase?(spec: Spec): boolean;
  /** What follows the kind in the label of a check that has no name. */
  subject(spec: Spec): string;
  grade(spec: Spec, context: Context): Outcome | Promise<Outcome>;
}

/** Infers the type of the spec from the schema. */
export function defineKind<Spec>(kind: Kind<Spec>): Kind<Spec> {
  return kind;
}
