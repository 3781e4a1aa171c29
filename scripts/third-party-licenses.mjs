import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The licence of every package that has code in the bundle, from esbuild's metafile. */
export function thirdPartyLicenses(metafile, root) {
  const directories = Object.values(metafile.outputs)
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, input]) => input.bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = [...new Set(directories)].map((directory) => notice(join(root, directory)));
  const heading = 'evalq is bundled with the packages below, each under its own licence.';
  return `${[heading, ...new Set(notices.sort())].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

function notice(directory) {
  const read = (file) => readFileSync(join(directory, file), 'utf8').trim();
  const { name, version, license, licenses, author } = JSON.parse(read('package.json'));
  const kind = license ?? licenses?.map(({ type }) => type).join(', ') ?? 'see below';
  const texts = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => read(entry.name));
  if (texts.length === 0)
    texts.push(`By ${author?.name ?? author ?? 'its authors'}; it ships no licence file.`);
  return [`${name} ${version} (${kind})`, ...texts].join('\n\n');
}
