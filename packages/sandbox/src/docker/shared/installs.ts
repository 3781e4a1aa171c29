import { once } from 'node:events';
import { TrialFault } from '@evalq/core';
import { quote } from '../../guest/quote.ts';
import { withTimeout } from '../api/client.ts';
import { labelledVolumes } from '../containers/container-options.ts';
import type { Containers } from '../containers/containers.ts';
import { type Identity, labelsFor } from '../containers/labels.ts';
import type { FoundImage } from '../images/find-image.ts';
import { startHolder } from './holder.ts';
import { type Held, type Lease, SharedPool } from './shared-pool.ts';

const IDLE_MS = 60_000;
const COPY_MS = 10 * 60_000;

/** A directory of an image. */
export interface Install {
  image: FoundImage;
  path: string;
}

export function installKey({ image, path }: Install): string {
  return `${image.id} ${path}`;
}

/**
 * Copies an image's directory into a volume once, for all of a worker's sandboxes to mount. An idle container
 * holds the volume, so the engine removes it even after the worker is killed.
 */
export class Installs {
  readonly #pool = new SharedPool<Held>({
    idleMs: IDLE_MS,
    maxIdle: Number.POSITIVE_INFINITY,
    dispose: ({ holder }) => this.containers.remove(holder.name, holder.stream),
  });

  constructor(
    private readonly containers: Containers,
    private readonly identity: Identity,
  ) {}

  /** `withShell` is any image that can be a sandbox: the install's own need not run. */
  acquire(install: Install, withShell: FoundImage, signal: AbortSignal): Promise<Lease<Held>> {
    return this.#pool.acquire(installKey(install), () => this.#copy(install, withShell), signal);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #copy({ image, path }: Install, withShell: FoundImage): Promise<Held> {
    const { containers } = this;
    const Labels = labelsFor(this.identity, 'install', { deadline: Number.MAX_SAFE_INTEGER });
    // A sandbox takes every volume of the holder, so the images' own must not be made.
    const withoutVolumes = ({ volumes }: FoundImage) =>
      Object.fromEntries(volumes.filter((volume) => volume !== path).map((volume) => [volume, '']));
    // The engine fills a new volume from the image when it creates the container.
    const source = await containers.create(
      'install',
      {
        Image: image.id,
        Entrypoint: ['never-started'],
        Labels,
        HostConfig: {
          NetworkMode: 'none',
          Mounts: labelledVolumes([path], Labels),
          Tmpfs: withoutVolumes(image),
        },
      },
      COPY_MS,
    );
    const holder = await startHolder(containers, 'install', withShell, Labels, {
      VolumesFrom: [`${source.name}:ro`],
      Tmpfs: withoutVolumes(withShell),
    }).finally(() => containers.remove(source.name));
    try {
      holder.stream.write(
        `[ -n "$(find ${quote(path)} -mindepth 1 -maxdepth 1)" ] && echo found || echo empty\n`,
      );
      const [answer] = await withTimeout(once(holder.stream, 'data'));
      holder.stream.resume();
      if (!String(answer).includes('empty')) return { holder };
      throw new TrialFault(
        'setup',
        `Image ${image.name} has nothing in ${path} to install. Check the install path.`,
      );
    } catch (error) {
      containers.remove(holder.name, holder.stream);
      throw error;
    }
  }
}
