import { randomUUID } from 'node:crypto';
import type { Sandbox } from '@evalq/sandbox';

// A candidate can write ~/.gitconfig or a Python user site, and so decide what git and python3 tell a check.
// Checks therefore get a home of their own, which holds what `setup` left in the real one. That is saved in
// the harness area, which the candidate cannot change.

const SAVED = 'home.tar';
/** Marks a home that was too large to save. Checks then share it, or they would lose what `setup` installed. */
const SHARED = 'home.shared';

const MAX_SAVED_HOME_BYTES = 4 * 1024 * 1024;

export async function saveHome(sandbox: Sandbox): Promise<void> {
  if ((await sandbox.list('home')).length === 0) return;
  const { tar } = await sandbox.snapshot(MAX_SAVED_HOME_BYTES, 'home');
  await sandbox.place('harness', [tar ? { path: SAVED, content: tar } : { path: SHARED, content: '' }]);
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
