import type { ProgramQuery } from '../sandbox.ts';
import type { RunScript } from './archive.ts';

const MAX_BYTES = 4 * 1024 * 1024;

/** WORKSPACE PATH, then each name, and each directory with a slash at its end. Prints each name and its place. */
const FIND = `cd "$1"; PATH=$2; shift 2
look_up() { printf '%s\\t' "$1"; command -v -- "$1" || echo; }
for word do
  case $word in
    */) for file in "$word"*; do [ ! -f "$file" ] || look_up "\${file##*/}"; done ;;
    *) look_up "$word" ;;
  esac
done`;

export async function findPrograms(
  run: RunScript,
  workspace: string,
  { path, names = [], directories = [] }: ProgramQuery,
): Promise<Map<string, string>> {
  const words = [...names, ...directories.map((directory) => `${directory || '.'}/`)];
  if (words.length === 0) return new Map();
  const { stdout } = await run(FIND, [workspace, path, ...words], MAX_BYTES);
  const found = stdout.toString().matchAll(/^(.+)\t(.+)$/gm);
  return new Map([...found].map(([, name = '', place = '']) => [name, place]));
}
