import { readFile } from 'node:fs/promises';
import { packageFile, TrialFault } from '@evalq/core';
import { packTar, readFromTar } from '../../files/tar.ts';
import { isOnDisk } from '../../policy/policy.ts';
import type { ImageSource, PolicyOptions, ReadBlob } from '../../sandbox.ts';
import type { Containers } from '../containers/containers.ts';
import { type Identity, labelsFor } from '../containers/labels.ts';
import {
  type Build,
  builtTag,
  contentTag,
  DEFAULT_IMAGE_REPOSITORY,
  findOrBuildImage,
} from './build-image.ts';
import { type FoundImage, findImage, findOrPullImage } from './find-image.ts';
import { PROBE_MS, type ProbedImage, probeImage } from './probe-image.ts';
import { PromiseCache } from './promise-cache.ts';

const LOCAL_BASE = 'evalq-base:local';
const DEFAULT_IMAGE_ARG = 'EVALQ_SANDBOX_IMAGE';

const isFault = (error: unknown) => error instanceof TrialFault;

/** Turns what a case names into an image that is on the engine and known to serve. */
export class Images {
  readonly #finding = new PromiseCache<FoundImage>(0);
  /** A tag can move, so it is looked up again for each run. */
  readonly #byRun = new PromiseCache<FoundImage>(4096, isFault);
  /** Few, since each may hold its image's workspace. */
  readonly #probedForMemory = new PromiseCache<ProbedImage>(16, isFault);
  readonly #probedForDisk = new PromiseCache<ProbedImage>(4096, isFault);
  readonly #closed = new AbortController();
  readonly #probes = new Set<Promise<unknown>>();

  constructor(
    private readonly containers: Containers,
    private readonly identity: Identity,
    private readonly log: (message: string) => void,
  ) {}

  async ready(
    source: ImageSource | undefined,
    readBlob: ReadBlob,
    policy: PolicyOptions,
    runId?: string,
  ): Promise<ProbedImage> {
    const image = await this.find(source, readBlob, runId);
    this.#closed.signal.throwIfAborted();
    const probed = isOnDisk(policy) ? this.#probedForDisk : this.#probedForMemory;
    return probed.get(`${image.id} ${Boolean(policy.root)} ${policy.workdir}`, () => {
      const labels = labelsFor(this.identity, 'probe', { deadline: Date.now() + 2 * PROBE_MS });
      const probing = probeImage(this.containers, image, policy, labels).finally(() =>
        this.#probes.delete(probing),
      );
      this.#probes.add(probing);
      return probing;
    });
  }

  find(source: ImageSource | undefined, readBlob: ReadBlob, runId?: string): Promise<FoundImage> {
    const key = JSON.stringify(source ?? null);
    const find = () => this.#finding.get(key, () => this.#obtain(source, readBlob));
    return runId === undefined ? find() : this.#byRun.get(`${runId} ${key}`, find);
  }

  /** For when an image turns out to have been removed from the engine. */
  forget(): void {
    this.#byRun.clear();
  }

  /** Ends the pulls and builds under way. */
  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.allSettled(this.#probes);
  }

  async #obtain(source: ImageSource | undefined, readBlob: ReadBlob): Promise<FoundImage> {
    const { client } = this.containers;
    if (typeof source === 'string') return findOrPullImage(client, source, this.log, this.#closed.signal);
    const build = source ? await this.#suiteBuild(source, readBlob) : await this.#defaultBuild();
    return findOrBuildImage(client, build, this.log, this.#closed.signal);
  }

  async #suiteBuild({ blob, dockerfile }: Exclude<ImageSource, string>, readBlob: ReadBlob): Promise<Build> {
    const context = await readBlob(blob);
    const onDefault = (await readFromTar(context, dockerfile)).includes(DEFAULT_IMAGE_ARG);
    const base = onDefault ? (await this.find(undefined, readBlob)).name : '';
    return {
      tag: builtTag({ blob, dockerfile }, base),
      title: `the image of ${dockerfile}`,
      advice: 'Mend the Dockerfile; its build ended with:',
      context,
      dockerfile,
      args: onDefault ? { [DEFAULT_IMAGE_ARG]: base } : {},
    };
  }

  async #defaultBuild(): Promise<Build> {
    const { client } = this.containers;
    const content = await readFile(packageFile('docker/sandbox/Dockerfile'), 'utf8');
    const base = client.env.EVALQ_BASE_IMAGE
      ? await findOrPullImage(client, client.env.EVALQ_BASE_IMAGE, this.log, this.#closed.signal)
      : await findImage(client, LOCAL_BASE);
    return {
      tag: contentTag(DEFAULT_IMAGE_REPOSITORY, content, base?.id ?? ''),
      title: 'the default sandbox image',
      advice: 'Give the engine a network, or set EVALQ_BASE_IMAGE to an image with git, python3 and node.',
      context: await packTar([{ path: 'Dockerfile', content }]),
      dockerfile: 'Dockerfile',
      args: base ? { BASE: base.name } : {},
    };
  }
}
