import { z } from 'zod';
import { isNear } from '../nearest.ts';
import type { Node } from './node.ts';

export type Schema = z.core.$ZodType;

/** What a schema wants at one place in a file, once its wrappers are off and a union's branch is chosen. */
export interface Expectation {
  schema: Schema;
  /** How a dataset's value stays literal here. */
  syntax?: string;
  /** A key with nothing after it is a mistake, where elsewhere it means "not given". */
  needsValue?: boolean;
  /** Text would do, but a row's list is read as a list. */
  takesRowList?: boolean;
  /** A number that a double cannot hold keeps its digits here. */
  exactNumbers?: boolean;
}

export function expectationFor(node: Node, outer: Schema): Expectation {
  const meta = z.globalRegistry.get(outer);
  const inner = outer instanceof z.ZodUnion ? branchFor(node, outer.options) : unwrap(outer);
  const expectation = inner ? expectationFor(node, inner) : { schema: outer };
  if (typeof meta?.syntax === 'string') expectation.syntax = meta.syntax;
  for (const flag of ['needsValue', 'takesRowList', 'exactNumbers'] as const)
    if (meta?.[flag]) expectation[flag] = true;
  return expectation;
}

function unwrap(schema: Schema): Schema | undefined {
  if (schema instanceof z.ZodPipe) return schema.in instanceof z.ZodTransform ? schema.out : schema.in;
  if (schema instanceof z.ZodLazy) return schema._zod.innerType;
  const { def } = schema._zod;
  return 'innerType' in def ? (def.innerType as Schema) : undefined;
}

function branchFor(node: Node, options: readonly Schema[]): Schema | undefined {
  const fits = options.map((option) => fit(node, expectationFor(node, option).schema));
  return options[fits.indexOf(Math.max(...fits))];
}

/** Higher for the branch that the user more likely meant. */
function fit(node: Node, schema: Schema): number {
  if (node.kind === 'list') return Number(schema instanceof z.ZodArray);
  if (node.kind === 'scalar') return schema._zod.def.type === typeof node.value ? 2 : Number(isText(schema));
  if (!(schema instanceof z.ZodObject)) return Number(schema instanceof z.ZodRecord);
  let score = 1;
  for (const [key, { value }] of node.entries) score += fitOfEntry(key, value, schema.shape);
  return score;
}

function fitOfEntry(key: string, value: Node, shape: z.core.$ZodShape): number {
  if (!Object.hasOwn(shape, key)) return Object.keys(shape).some((known) => isNear(key, known)) ? 0.5 : 0;
  const schema = shape[key];
  return value.kind === 'scalar' && schema instanceof z.ZodEnum && schema.options.includes(value.typed)
    ? 2
    : 1;
}

export function isText(schema: Schema): boolean {
  return schema._zod.def.type === 'string' || schema._zod.def.type === 'enum';
}
