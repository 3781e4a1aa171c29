import { TrialFault } from '@evalq/core';
import type { SavedFiles } from '../../guest/files/saved-setup.ts';
import { writableMounts } from '../../policy/policy.ts';
import type { PolicyOptions } from '../../sandbox.ts';
import { statusOf, withTimeout } from '../api/client.ts';
import type { Containers } from '../containers/containers.ts';
import { type Identity, LABELS, labelsFor } from '../containers/labels.ts';
import type { ProbedImage } from '../images/probe-image.ts';
import type { DockerSandbox } from '../sandbox/docker-sandbox.ts';
import { startHolder } from './holder.ts';
import { type Held, type Lease, SharedPool } from './shared-pool.ts';

/** An image's tag is the name of its holder. */
const REPOSITORY = 'evalq-setup';
const IDLE_MS = 10 * 60_000;
const MAX_IDLE = 16;
const COMMIT_MS = 30 * 60_000;
/** Listing images is slow on an engine that has many. */
const REAP_INTERVAL_MS = 60_000;

/** An image of a sandbox as its setup left it. */
export interface SavedSetup extends Held, SavedFiles {
  imageId: string;
}

export interface SetupRequest {
  key: string;
  image: ProbedImage;
  policy: PolicyOptions;
  open(stop: AbortSignal): Promise<DockerSandbox>;
  run(sandbox: DockerSandbox): Promise<void>;
}

/** Runs a setup once, and commits its container for a worker's sandboxes to start from. */
export class Setups {
  readonly #pool = new SharedPool<SavedSetup>({
    idleMs: IDLE_MS,
    maxIdle: MAX_IDLE,
    dispose: (saved) => this.#remove(saved),
  });
  #nextReapAt = 0;

  constructor(
    private readonly containers: Containers,
    private readonly identity: Identity,
  ) {}

  async acquire(request: SetupRequest, signal: AbortSignal): Promise<Lease<SavedSetup>> {
    refuseVolumes(request);
    return this.#pool.acquire(request.key, (stop) => this.#save(request, stop), signal);
  }

  /**
   * Removes the images whose holder is gone. They may be of any deployment: each `evalq run` is one of its own, so
   * after a kill no other would come for them.
   */
  async reap(): Promise<void> {
    if (Date.now() < this.#nextReapAt) return;
    this.#nextReapAt = Date.now() + REAP_INTERVAL_MS;
    const { docker } = this.containers.client;
    const filters = { reference: [REPOSITORY], label: [`${LABELS.role}=setup`] };
    const images = await withTimeout(docker.listImages({ filters }));
    const tags = images.flatMap(({ RepoTags }) => RepoTags ?? []);
    for (const tag of tags.filter((tag) => tag.startsWith(`${REPOSITORY}:`))) {
      const holder = tag.slice(REPOSITORY.length + 1);
      const isHeld = await withTimeout(docker.getContainer(holder).inspect()).then(
        ({ State }) => State.Running,
        (error) => statusOf(error) !== 404,
      );
      if (!isHeld) await this.#removeImage(holder);
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #save({ image, open, run }: SetupRequest, stop: AbortSignal): Promise<SavedSetup> {
    // A short run may end before its reaper's first turn.
    await this.reap();
    const sandbox = await open(stop);
    try {
      await run(sandbox);
      const files = await sandbox.saveSetup();
      return { ...files, ...(await this.#commit(sandbox.containerId, image)) };
    } finally {
      await sandbox.discard();
    }
  }

  /** The holder comes first, so that no reaper ever sees the image without one. */
  async #commit(containerId: string, image: ProbedImage) {
    const { containers } = this;
    const Labels = labelsFor(this.identity, 'setup', { deadline: Number.MAX_SAFE_INTEGER });
    const holder = await startHolder(containers, 'setup', image, Labels);
    holder.stream.resume();
    try {
      const options = { repo: REPOSITORY, tag: holder.name, pause: false, Labels };
      const committing = containers.client.docker.getContainer(containerId).commit(options);
      const { Id }: { Id: string } = await withTimeout(committing, COMMIT_MS);
      return { holder, imageId: Id };
    } catch (error) {
      await this.#remove({ holder });
      throw error;
    }
  }

  async #remove({ holder }: Held): Promise<void> {
    await this.containers.whenRemoved();
    await this.#removeImage(holder.name);
    await this.containers.remove(holder.name, holder.stream);
  }

  /** The engine refuses while a container, such as a kept one, uses the image. A later `reap` tries again. */
  async #removeImage(holder: string): Promise<void> {
    const image = this.containers.client.docker.getImage(`${REPOSITORY}:${holder}`);
    await withTimeout(image.remove({ noprune: true })).catch(() => {});
  }
}

/** A commit leaves out what is in a volume. */
function refuseVolumes({ image, policy }: SetupRequest): void {
  const volume = image.volumes.find((path) => !writableMounts(policy).includes(path));
  if (volume)
    throw new TrialFault(
      'setup',
      `setup_cache cannot keep what setup writes in ${volume}, a VOLUME of ${image.name}. Use an image without it, or leave out setup_cache.`,
    );
}
