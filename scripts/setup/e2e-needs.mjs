import { existsSync, readFileSync } from 'node:fs';
import { setting } from './env-files.mjs';

export const KEY = 'DEEPSEEK_API_KEY';

export const isGiven = (args, ...flags) => args.some((arg) => flags.includes(arg.split('=')[0]));

export const namesModel = (args) => isGiven(args, '--model', '--provider', '--target');

/** A configuration can give DeepSeek another key, or none. Then only evalq can tell what is missing. */
const mayRedefineDeepSeek = (args) =>
  isGiven(args, '--config') ||
  (existsSync('evalq.yaml') && /deepseek["']?\s*:/i.test(readFileSync('evalq.yaml')));

/** Whether `npm run eval:e2e` has nothing to do, and so needs nothing installed or built. */
export function skipsE2e(args, env) {
  if (namesModel(args) || isGiven(args, '--help', '-h', '--dry-run') || mayRedefineDeepSeek(args))
    return false;
  return !setting(KEY, env)?.trim();
}
