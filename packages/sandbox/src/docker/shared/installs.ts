import { once } from 'node:events';
import { TrialFault } from '@evalq/core';
import { quote } from '../../guest/quote.ts';
import { withTimeout } from '../api/client.ts';
import { labelledVolumes, rootShell } from '../containers/container-options.ts';
import type { Attached, Containers } from '../containers/containers.ts';
import { type Identity, labelsFor } from '../containers/labels.ts';
import type { FoundImage } from '../images/find-image.ts';

const IDLE_MS = 60_000;
const COPY_MS = 10 * 60_000;

interface Holder {
  started: Promise<Attached>;
  users: number;
  idleTimer?: NodeJS.Timeout;
}

export interface Install {
  /** The container to take the volume from. */
  holder: string;
  key: string;
  release(): void;
}

/**
 * Copies an image's directory into a volume once, for all of a worker's sandboxes to mount. An idle container
 * holds the volume. It ends with its stdin, so the engine removes the volume even after the worker is killed.
 */
export class Installs {
  readonly #holders = new Map<string, Holder>();

  constructor(
    private readonly containers: Containers,
    private readonly identity: Identity,
  ) {}

  /** `withShell` is any image that can be a sandbox: the install's own need not run. */
  async acquire(image: FoundImage, path: string, withShell: FoundImage): Promise<Install> {
    const key = `${image.id} ${path}`;
    const holder = this.#holders.get(key) ?? this.#add(key, this.#start(image, path, withShell));
    clearTimeout(holder.idleTimer);
    holder.users++;
    const { name } = await holder.started;
    const release = () => {
      if (--holder.users === 0)
        holder.idleTimer = setTimeout(() => this.#remove(key, holder), IDLE_MS).unref();
    };
    return { holder: name, key, release };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#holders].map(([key, holder]) => this.#remove(key, holder)));
  }

  #add(key: string, started: Promise<Attached>): Holder {
    const holder = { started, users: 0 };
    this.#holders.set(key, holder);
    const remove = () => this.#remove(key, holder);
    started.then(({ stream }) => stream.once('close', remove), remove);
    return holder;
  }

  async #remove(key: string, holder: Holder): Promise<void> {
    if (this.#holders.get(key) !== holder) return;
    this.#holders.delete(key);
    clearTimeout(holder.idleTimer);
    const attached = await holder.started.catch(() => undefined);
    if (attached) await this.containers.remove(attached.name, attached.stream);
  }

  async #start(image: FoundImage, path: string, withShell: FoundImage): Promise<Attached> {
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
    const attached = await containers
      .start('install', {
        ...rootShell(withShell),
        WorkingDir: '/',
        Labels,
        NetworkDisabled: true,
        HostConfig: {
          NetworkMode: 'none',
          VolumesFrom: [`${source.name}:ro`],
          Tmpfs: withoutVolumes(withShell),
        },
      })
      .finally(() => containers.remove(source.name));
    try {
      attached.stream.write(
        `[ -n "$(find ${quote(path)} -mindepth 1 -maxdepth 1)" ] && echo found || echo empty\n`,
      );
      const [answer] = await withTimeout(once(attached.stream, 'data'));
      attached.stream.resume();
      if (!String(answer).includes('empty')) return attached;
      throw new TrialFault(
        'setup',
        `Image ${image.name} has nothing in ${path} to install. Check the install path.`,
      );
    } catch (error) {
      containers.remove(attached.name, attached.stream);
      throw error;
    }
  }
}
