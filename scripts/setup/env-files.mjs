import { readFileSync, statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { SetupError } from './messages.mjs';

function variablesIn(file) {
  // Python's virtual environments are often directories of this name.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return {};
  const bytes = readFileSync(file);
  if (bytes.includes(0)) throw new SetupError(`${file} is not UTF-8 text. Save it with the encoding UTF-8.`);
  return parseEnv(new TextDecoder().decode(bytes));
}

/** A variable as evalq will see it: from the environment, else .env.local, else .env. */
export const setting = (name, env) =>
  env[name] || variablesIn('.env.local')[name] || variablesIn('.env')[name];
