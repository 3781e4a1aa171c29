import { isObject, messageOf, quote, UsageError } from '@evalq/core';
import { suggest } from '@evalq/suite/nearest';
import type { Option } from 'commander';
import { COMMANDS } from '../command-table.ts';
import { isRepeatable, where } from '../flags/options.ts';

/** Gives a call's options the values that `command` would give the same flags, and refuses what it would. */
export function parseOptions<Parsed>(
  command: string,
  given: Record<string, unknown>,
  env: NodeJS.ProcessEnv,
): Parsed {
  const own = COMMANDS.find(({ usage }) => usage.split(' ')[0] === command)?.options?.() ?? [];
  const flags = new Map([...where(), ...own].map((flag) => [flag.attributeName(), flag]));
  const unknown = Object.keys(given).find((name) => !flags.has(name));
  if (unknown) throw new UsageError(`unknown option "${unknown}"; ${suggest(unknown, [...flags.keys()])}`);

  const parsed: Record<string, unknown> = { redisIsExplicit: given.redis !== undefined };
  for (const [name, flag] of flags) {
    const isGiven = given[name] !== undefined;
    const value = isGiven ? given[name] : flag.envVar && env[flag.envVar];
    if (value === undefined && flag.mandatory) throw new UsageError(`option ${name} is required`);
    try {
      parsed[name] = value === undefined ? flag.defaultValue : parseValue(flag, value);
    } catch (error) {
      throw new UsageError(`${isGiven ? `option ${name}` : flag.envVar} is invalid. ${messageOf(error)}`);
    }
  }
  for (const [name, flag] of flags) {
    const rivals = (flag as Option & { conflictsWith: string[] }).conflictsWith;
    const rival = parsed[name] && rivals.find((other) => parsed[other]);
    if (rival) throw new UsageError(`option ${name} cannot be used with option ${rival}`);
  }
  return parsed as Parsed;
}

function parseValue(flag: Option, value: unknown): unknown {
  if (flag.isBoolean()) {
    if (typeof value === 'boolean') return value;
    throw new Error('Use true or false.');
  }
  const isList = Array.isArray(value) || isObject(value);
  if (isList && !isRepeatable(flag)) throw new Error('Give one value.');
  let parsed: unknown;
  for (const text of isList ? textsOf(value) : [textOf(value)]) parsed = flag.parseArg?.(text, parsed);
  return parsed;
}

function textsOf(value: object): string[] {
  return Array.isArray(value)
    ? value.map(textOf)
    : Object.entries(value).map(([name, text]) => `${name}=${textOf(text)}`);
}

function textOf(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  throw new Error(`Use text or a number, not ${quote(String(value))}.`);
}
