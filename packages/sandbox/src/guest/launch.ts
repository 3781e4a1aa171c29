import { PATHS } from '../policy/layout.ts';
import { userEnvironment } from '../policy/user-environment.ts';
import { quoteAll } from './quote.ts';

/** Variables that mean nothing to the loader, the C library or the program that gives up root's rights. */
const INERT = /^(?:PATH|(?:EVALQ|GIT|NODE|YARN)_\w+)$/;
const SHELLS = ['sh', '/bin/sh'];

export interface Launch {
  argv: readonly string[];
  imageEnv: Readonly<Record<string, string>>;
  env: Readonly<Record<string, string>>;
}

/** The supervisor's words that start a command. `alone`: the user has no other process. */
export function launchText({ argv, imageEnv, env }: Launch, alone: boolean): string {
  const [program = ''] = argv;
  const all = { ...imageEnv, USER: 'evalq', ...userEnvironment(PATHS.home), ...env };
  const variables = quoteAll(Object.entries(all).map(([name, value]) => `${name}=${value}`));
  const inert = Object.keys({ ...imageEnv, ...env }).every((name) => INERT.test(name));
  if (alone && inert && SHELLS.includes(program))
    return `export ${variables}; as_lone_command ${quoteAll(argv)}`;
  // `env` would take a program with "=" in its name for one more variable.
  const words = program.includes('=') ? ['/bin/sh', '-c', 'exec "$0" "$@"', ...argv] : argv;
  return `as_command ${variables} ${quoteAll(words)}`;
}
