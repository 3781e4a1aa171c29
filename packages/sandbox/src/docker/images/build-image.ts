import { createHash } from 'node:crypto';
import { BUILT_IMAGE_REPOSITORY, type BuildSource, TrialFault, tail } from '@evalq/core';
import { readFromTar } from '../../files/tar.ts';
import { type Client, dial, engineMessage, statusOf, withTimeout } from '../api/client.ts';
import { errorOf, jsonLines, type Progress } from '../api/json-lines.ts';
import { loginsFor } from '../api/registry-login.ts';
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

export const DEFAULT_IMAGE_REPOSITORY = 'evalq-sandbox';

/** `base` is the default image's tag where the Dockerfile builds on it, and otherwise empty. */
export function builtTag({ blob, dockerfile }: BuildSource, base: string): string {
  return contentTag(BUILT_IMAGE_REPOSITORY, blob, dockerfile, base);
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
async function runBuild(client: Client, build: Build, abortSignal: AbortSignal): Promise<string> {
  const { openSession, outputOf } = await import('./buildkit.ts');
  const sources = (await readFromTar(build.context, build.dockerfile)) + JSON.stringify(build.args);
  const logins = Buffer.from(JSON.stringify(await loginsFor(sources, client.env))).toString('base64');
  const session = await openSession(client);
  const builder = session ? { version: 2, session: session.id } : {};
  let output = '';
  try {
    const progress = await dial<NodeJS.ReadableStream>(client.docker, {
      path: '/build?',
      method: 'POST',
      options: {
        t: build.tag,
        dockerfile: build.dockerfile,
        buildargs: build.args,
        forcerm: true,
        ...builder,
      },
      // The classic builder takes its logins from here, in the URL alphabet and with padding.
      headers: { 'X-Registry-Config': logins.replaceAll('+', '-').replaceAll('/', '_') },
      file: build.context,
      isStream: true,
      statusCodes: { 200: true },
      abortSignal,
    });
    for await (const line of jsonLines<Progress>(progress)) {
      const printed = line.id === 'moby.buildkit.trace' ? outputOf(String(line.aux)) : line.stream;
      output = tail(output + (printed ?? errorOf(line) ?? ''), LOG_CHARACTERS);
    }
    return output;
  } catch (error) {
    if (statusOf(error) === undefined) throw error;
    return engineMessage(error);
  } finally {
    session?.close();
  }
}
