import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { type Client, dial, engineMessage, statusOf, withTimeout } from '../api/client.ts';

/** Past this many removals under way, new containers wait: the engine is not keeping up. */
const MAX_BACKLOG = 16;
const REMOVE_ATTEMPTS = 3;
const REMOVE_MS = 20_000;
const RELEASE_MS = 5000;

export interface Attached {
  name: string;
  container: Docker.Container;
  stream: Duplex;
}

/** Starts containers on an attached stream, and removes them in the background. */
export class Containers {
  readonly #removals = new Set<Promise<void>>();
  /** Names of those whose removal failed, as while the engine was down. */
  readonly #left = new Set<string>();

  constructor(
    readonly client: Client,
    private readonly log: (message: string) => void,
    private readonly runtime?: string,
  ) {}

  /** A failure leaves nothing. */
  async create(role: string, options: Docker.ContainerCreateOptions, timeoutMs?: number) {
    while (this.#removals.size >= MAX_BACKLOG) await Promise.race(this.#removals);
    // Named here, so that it can be removed even if the engine's answer to `create` is lost.
    const name = `evalq-${role}-${randomBytes(6).toString('hex')}`;
    try {
      const creating = this.client.docker.createContainer({ name, ...this.#confined(options) });
      return { name, container: await withTimeout(creating, timeoutMs) };
    } catch (error) {
      this.remove(name);
      throw error;
    }
  }

  /** The container's stdin closes with the stream, so that a worker's death ends it. A failure leaves nothing. */
  async start(role: string, options: Docker.ContainerCreateOptions): Promise<Attached> {
    const { name, container } = await this.create(role, options);
    let stream: Duplex | undefined;
    try {
      stream = await withTimeout(attach(this.client.docker, container.id));
      // 'close' follows, and that is what the stream's users watch.
      stream.on('error', () => {});
      await withTimeout(container.start());
      return { name, container, stream };
    } catch (error) {
      stream?.destroy();
      this.remove(name);
      throw error;
    }
  }

  /** Never rejects. */
  remove(name: string, stream?: Duplex): Promise<void> {
    return this.#track(name, this.#remove(this.client.docker.getContainer(name)), stream);
  }

  /** For a container that ends with its stdin and is then removed by the engine, which costs less than a kill. */
  release({ name, container, stream }: Attached): Promise<void> {
    const removed = withTimeout(container.wait({ condition: 'removed' }), RELEASE_MS).then((result) => {
      if (result.Error?.Message) throw new Error(result.Error.Message);
    });
    stream.end();
    const removing = removed.catch(() => this.#remove(container));
    return this.#track(name, removing, stream);
  }

  /** Resolves once the removals that are under way by now have ended. */
  async whenRemoved(): Promise<void> {
    await Promise.all(this.#removals);
  }

  removeLeftovers(): Promise<unknown> {
    const names = [...this.#left];
    this.#left.clear();
    return Promise.all(names.map((name) => this.remove(name)));
  }

  async allRemoved(): Promise<void> {
    await this.removeLeftovers();
    while (this.#removals.size > 0) await Promise.all(this.#removals);
  }

  #track(name: string, removing: Promise<void>, stream: Duplex | undefined): Promise<void> {
    const removal = removing
      .catch((error) => {
        this.#left.add(name);
        this.log(`Could not remove container ${name}: ${engineMessage(error)}`);
      })
      .finally(() => {
        stream?.destroy();
        this.#removals.delete(removal);
      });
    this.#removals.add(removal);
    return removal;
  }

  async #remove(container: Docker.Container): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await withTimeout(
          container.remove({ force: true, v: true }).catch(awaitOtherRemoval(container)),
          REMOVE_MS,
        );
        return;
      } catch (error) {
        if (statusOf(error) === 404) return;
        if (statusOf(error) === undefined || attempt === REMOVE_ATTEMPTS) throw error;
        await sleep(200 * attempt);
      }
    }
  }

  #confined(options: Docker.ContainerCreateOptions): Docker.ContainerCreateOptions {
    return {
      OpenStdin: true,
      StdinOnce: true,
      AttachStdin: true,
      AttachStdout: true,
      AttachStderr: true,
      // The engine would run an image's health check as root, from the image's PATH.
      Healthcheck: { Test: ['NONE'] },
      ...options,
      HostConfig: {
        AutoRemove: true,
        Init: false,
        CapDrop: ['ALL'],
        SecurityOpt: ['no-new-privileges'],
        LogConfig: { Type: 'none', Config: {} },
        Runtime: this.runtime,
        ...options.HostConfig,
      },
    };
  }
}

function awaitOtherRemoval(container: Docker.Container) {
  return (error: unknown) => {
    if (statusOf(error) !== 409) throw error;
    return container.wait({ condition: 'removed' });
  };
}

function attach(docker: Docker, id: string): Promise<Duplex> {
  return dial(docker, {
    path: `/containers/${id}/attach?`,
    method: 'POST',
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    // `container.attach` sends its options as a body too, which the engine may pass on to stdin.
    file: Buffer.alloc(0),
    hijack: true,
    isStream: true,
    statusCodes: { 200: true },
  });
}
