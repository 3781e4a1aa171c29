import { isObject } from '@evalq/core';

/** Deeper JSON still parses, but writing it into a record would overflow the stack. */
const MAX_DEPTH = 64;

export function isShallow(value: unknown, depth = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((child) => isShallow(child, depth - 1));
}

/** The object that a model wrote, or else its text as it stands. Some servers send nothing for no arguments. */
export function parseArguments(json: string): Record<string, unknown> | string {
  if (json.trim() === '') return {};
  try {
    const value: unknown = JSON.parse(json);
    return isObject(value) && isShallow(value) ? value : json;
  } catch {
    return json;
  }
}
