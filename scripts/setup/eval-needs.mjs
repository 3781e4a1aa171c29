import { setting } from './env-files.mjs';

/** What an `evalq` command line needs on this machine, so that `validate` or `--help` installs nothing. */
export function evalNeeds(args, env) {
  const words = args.flatMap((argument) => (argument.startsWith('--') ? argument.split('=') : [argument]));
  const has = (...flags) => flags.some((flag) => words.includes(flag));
  const command = words.find((word, index) => !word.startsWith('-') && !words[index - 1]?.startsWith('--'));
  if (has('--help', '-h', '--dry-run')) return { redis: false, engine: false };

  const onFleet = has('--redis') || Boolean(setting('EVALQ_REDIS_URL', env));
  const embedded =
    command === 'run' || (['resume', 'regrade'].includes(command) && !onFleet) || has('--prove');
  const inProcess = words.some((word, index) => word === '--sandbox' && words[index + 1] === 'process');
  return { redis: embedded, engine: (embedded || command === 'worker') && !inProcess };
}
