import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

export const KEY = 'DEEPSEEK_API_KEY';

export const isGiven = (args, ...flags) => args.some((arg) => flags.includes(arg.split('=')[0]));

export const namesModel = (args) => isGiven(args, '--model', '--provider', '--target');

/** Whether `npm run eval:e2e` has nothing to do, and so needs nothing installed or built. */
export function skipsE2e(args, env) {
  const files = ['.env', '.env.local'].filter(existsSync).map((file) => parseEnv(readFileSync(file, 'utf8')));
  return !namesModel(args) && ![env, ...files].some((variables) => variables[KEY]?.trim());
}
