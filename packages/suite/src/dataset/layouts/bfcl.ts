import { isObject } from '@evalq/core';
import { errorAt } from '../../place.ts';
import { fieldOf, isCollection, type Row } from '../row.ts';

/** In a list of accepted values: the argument may be left out. */
const LEFT_OUT = '';

/**
 * Reads `ground_truth`, where each argument, and each key inside one, lists its accepted values. Adds `tool`,
 * `accepted` in the form that `with` takes, and `example`, one set of arguments that is right.
 */
export function bfclRows(rows: readonly Row[]): Row[] {
  return rows.map((row) => {
    const calls = fieldOf(row, 'ground_truth');
    const [call, ...others] = Array.isArray(calls) ? calls.filter(isObject).flatMap(Object.entries) : [];
    if (!call || others.length > 0)
      throw errorAt(
        row,
        "this row's ground_truth is not one call; use a BFCL category with one call to a question, such as simple_python or multiple",
      );
    const [tool, args] = call;
    return { ...row, fields: { ...row.fields, tool, accepted: accepted(args), example: example(args) } };
  });
}

function accepted(value: unknown): unknown {
  if (typeof value === 'string') return { $like: value };
  if (Array.isArray(value)) return value.map(accepted);
  return mapArguments(value, (options) => {
    const isText = options.every((option) => typeof option === 'string');
    const any = { $any: options.filter((option) => isText || option !== LEFT_OUT).map(accepted) };
    return options.includes(LEFT_OUT) ? { $optional: any } : any;
  });
}

function example(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(example);
  return mapArguments(value, (options) => example(options.find((option) => option !== LEFT_OUT)));
}

/** Leaves out the keys that convert to undefined. What is no object passes through. */
function mapArguments(value: unknown, convert: (options: unknown[]) => unknown): unknown {
  if (!isCollection(value)) return value;
  const entries = Object.entries(value).map(([key, options]) => [
    key,
    convert(Array.isArray(options) ? options : [options]),
  ]);
  return Object.fromEntries(entries.filter(([, converted]) => converted !== undefined));
}
