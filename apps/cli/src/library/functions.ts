import { isObject, quote, UsageError } from '@evalq/core';
import type { Context } from '@evalq/runner/context';
import type { FunctionOptions } from './api.ts';

export function functionsOf({ graders = {}, targets = {} }: FunctionOptions): Context['functions'] {
  return { graders: byName('graders', graders), targets: byName('targets', targets) };
}

function byName<Value>(option: string, given: Record<string, Value>): Map<string, Value> {
  if (!isObject(given) || !Object.values(given).every((value) => typeof value === 'function'))
    throw new UsageError(`option ${option} must be an object of functions, by name`);
  const odd = Object.keys(given).find((name) => !/^\w[\w.-]{0,63}$/.test(name));
  if (odd !== undefined)
    throw new UsageError(`option ${option}: name ${quote(odd)} with up to 64 letters, digits, _, . and -`);
  return new Map(Object.entries(given));
}
