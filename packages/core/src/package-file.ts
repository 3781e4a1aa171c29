import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The path of a file that ships with evalq, from the sources and from the bundle alike. */
export function packageFile(path: string): string {
  let directory = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(directory, path))) {
    if (directory === dirname(directory))
      throw new Error(`${path} is missing from this installation of evalq`);
    directory = dirname(directory);
  }
  return join(directory, path);
}
