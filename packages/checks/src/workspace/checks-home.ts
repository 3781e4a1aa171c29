import { randomUUID } from 'node:crypto';
import type { Sandbox } from '@evalq/sandbox';

// A candidate can write ~/.gitconfig or a Python user site, and so decide what git and python3 tell a check.
// Checks therefore get a home of their own, which holds what `setup` left in the real one. That is saved in
// the harness area, which the candidate cannot change.

const SAVED = 'home.tar';
/** Marks a home that was too large to save. Checks then share it, or they would lose what `setup` installed. */
const SHARED = 'home.shared';
const SAVED_WHOLE = 'saved';

export const MAX_SAVED_HOME_BYTES = 4 * 1024 * 1024;

/** Prints nothing for an empty home; else a tar of it in base64, and a last word if that is all of it. */
export const PRINT_HOME = `
for entry in "$HOME"/* "$HOME"/.[!.]*; do
  [ -e "$entry" ] || continue
  set -- $(du -sk "$HOME")
  [ "$1" -le ${MAX_SAVED_HOME_BYTES / 1024} ] && command -v tar >/dev/null &&
    tar -C "$HOME" -cf - . | base64 && echo ${SAVED_WHOLE} || echo shared
  break
done`;

export async function saveHome(sandbox: Sandbox, printed: string, complete: boolean): Promise<void> {
  const text = printed.trim();
  if (text === '') return;
  const file =
    complete && text.endsWith(`\n${SAVED_WHOLE}`)
      ? { path: SAVED, content: Buffer.from(text.slice(0, -SAVED_WHOLE.length), 'base64') }
      : { path: SHARED, content: '' };
  await sandbox.place('harness', [file]);
}

/** Shell text that moves into the checks' home, given the harness area as $1 and that home as $2. */
export const ENTER_HOME = `
if [ -n "$2" ] && [ ! -e "$1/${SHARED}" ]; then
  HOME=$2
  if [ ! -d "$HOME" ]; then
    command -p mkdir "$HOME"
    [ ! -f "$1/${SAVED}" ] || command -p tar -C "$HOME" -xf "$1/${SAVED}"
  fi
fi`;

/** A name that the candidate could not have prepared. */
export function newChecksHome({ paths }: Sandbox): string {
  return `${paths.home}/.checks-${randomUUID()}`;
}
