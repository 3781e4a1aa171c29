import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { TrialFault, tail } from '@evalq/core';
import { type Client, engineMessage, statusOf, withTimeout } from '../api/client.ts';
import { jsonLines } from '../api/json-lines.ts';
import { type FoundImage, findImage } from './find-image.ts';

const BUILD_MS = 60 * 60_000;
const LOG_CHARACTERS = 2000;

export interface Build {
  tag: string;
  /** For messages: "the default sandbox image". */
  title: string;
  advice: string;
  context: Buffer;
  dockerfile: string;
  args: Record<string, string>;
}

/** The same inputs give the same tag, so an engine builds each image once. */
export function contentTag(repository: string, ...inputs: string[]): string {
  return `${repository}:${createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 20)}`;
}

export async function findOrBuildImage(
  client: Client,
  build: Build,
  log: (message: string) => void,
  signal: AbortSignal,
): Promise<FoundImage> {
  const present = await findImage(client, build.tag);
  if (present) return present;
  log(`Building ${build.title} as ${build.tag}`);
  const output = await withTimeout(runBuild(client, build, signal), BUILD_MS);
  const built = await findImage(client, build.tag);
  if (built) return built;
  throw new TrialFault('setup', `Could not build ${build.title}. ${build.advice}\n${output.trim()}`);
}

/** Gives the end of the build's log, where a failure shows; the call itself succeeds all the same. */
async function runBuild({ docker }: Client, build: Build, abortSignal: AbortSignal): Promise<string> {
  const options = {
    t: build.tag,
    dockerfile: build.dockerfile,
    buildargs: build.args,
    forcerm: true,
    abortSignal,
  };
  let output = '';
  try {
    const progress = await docker.buildImage(Readable.from([build.context]), options);
    for await (const { stream, error } of jsonLines<{ stream?: string; error?: string }>(progress))
      output = tail(output + (stream ?? error ?? ''), LOG_CHARACTERS);
    return output;
  } catch (error) {
    if (statusOf(error) === undefined) throw error;
    return engineMessage(error);
  }
}
