import { plural } from '@evalq/core';
import type { ImageSource, ReadBlob } from '@evalq/sandbox';
import { connectDocker } from '@evalq/sandbox/docker';
import { say } from '../output/terminal.ts';
import { examine, type Finding, finding } from './finding.ts';

/** An image is pulled or built as a run would, since only then is it known to serve. */
export async function examineDocker(
  images: readonly (ImageSource | undefined)[],
  readBlob: ReadBlob,
): Promise<Finding[]> {
  const { env } = process;
  const engine = await connectDocker({
    deployment: 'doctor',
    owner: 'doctor',
    runtime: env.EVALQ_RUNTIME,
    env,
    log: say,
  });
  try {
    const { version, host, cpus, memoryBytes, unenforced } = await engine.describe();
    const findings = [
      finding(
        'ok',
        'docker',
        `${version} at ${host}; ${plural(cpus, 'core')}, ${Math.round(memoryBytes / 2 ** 30)} GiB`,
      ),
    ];
    if (unenforced.length > 0)
      findings.push(finding('warn', 'docker', `it cannot limit a sandbox's ${unenforced.join(' or ')}`));
    for (const image of images) {
      const name =
        typeof image === 'object' ? `built from ${image.dockerfile}` : (image ?? 'the default one');
      const prepare = async () => {
        await engine.prepare(image, readBlob, new AbortController().signal);
        return [finding('ok', 'image', name)];
      };
      findings.push(...(await examine('image', 'fail', prepare)));
    }
    return findings;
  } finally {
    await engine.close();
  }
}
