import { bfclRows } from './bfcl.ts';
import { mmluRows } from './mmlu.ts';

/** By the name that `dataset.layout` gives: turns a published benchmark's rows into fields that a suite can use. */
export const LAYOUTS = { bfcl: bfclRows, mmlu: mmluRows };
