import { posix } from 'node:path';
import { quote, readCommandLine } from '@evalq/core';
import type { Sandbox } from '@evalq/sandbox';
import { MAX_PATH_BYTES } from './relative-path.ts';

/** Each one is looked up in the sandbox. */
const MAX_PATHS = 1000;

/** The argv for a line under `allow_commands`, or why it must not run. */
export async function jailCommand(
  line: string,
  allowed: readonly string[],
  sandbox: Pick<Sandbox, 'contains'>,
): Promise<{ argv: string[] } | { refused: string }> {
  const { commands, shellSyntax } = readCommandLine(line);
  if (shellSyntax) {
    return {
      refused: `the command has ${shellSyntax}, and there is no shell. Run one program at a time, and put literal text in single quotes`,
    };
  }
  const argv = commands[0] ?? [];
  if (!allowed.includes(argv[0] ?? '')) {
    return {
      refused: `${quote(argv[0] ?? '')} is not allowed. Allowed commands: ${allowed.join(', ') || 'none'}`,
    };
  }

  const paths = [...new Set(argv.slice(1).flatMap(pathsIn))];
  if (paths.length > MAX_PATHS) return { refused: 'the command has too many arguments to check' };
  const escaping = paths.find(leavesByName) ?? (await leavesByLink(paths, sandbox));
  if (escaping === undefined) return { argv };
  return { refused: `${quote(escaping)} is not a relative path inside the workspace` };
}

/** Only the program knows which of its arguments are paths, so every part that could be one is taken for one. */
function pathsIn(argument: string): string[] {
  // Past the first space an argument is prose or one file's name, not an option with a value.
  const head = /^\S*/.exec(argument)?.[0] ?? '';
  const starts = [0];
  // -o/etc/x, -xvf../x and -olink: the value may begin after any letter of the cluster.
  const cluster = /^-[A-Za-z0-9]{1,32}/.exec(head)?.[0].length ?? 0;
  for (let start = 2; start <= cluster; start++) starts.push(start);
  // --out=../x, @../x, a,../x, rev:../x and file:///x, but not the slashes of https://host.
  for (const { index } of head.matchAll(/[=,@]|(?<=file):|:(?!\/\/)/gi)) starts.push(index + 1);

  return starts
    .slice(0, MAX_PATHS + 1)
    .flatMap((start) => {
      const rest = argument.slice(start);
      return [rest, /^[^=,:]*/.exec(rest)?.[0] ?? ''];
    })
    .filter((path) => path !== '');
}

function leavesByName(path: string): boolean {
  return posix.isAbsolute(path) || posix.normalize(path).split('/')[0] === '..';
}

async function leavesByLink(
  paths: string[],
  sandbox: Pick<Sandbox, 'contains'>,
): Promise<string | undefined> {
  // A longer one cannot be opened as it stands, but a program may tidy it first.
  const usable = paths
    .map((path) => (Buffer.byteLength(path) > MAX_PATH_BYTES ? posix.normalize(path) : path))
    .filter((path) => Buffer.byteLength(path) <= MAX_PATH_BYTES);
  if (usable.length === 0) return undefined;
  const inside = await sandbox.contains(usable);
  return usable.find((_, index) => !inside[index]);
}
