import { randomInt } from 'node:crypto';
import { TrialFault } from '@evalq/core';
import { StallWatch } from '@evalq/core/stalls';
import { FIRST_UID, PATHS, UID_COUNT } from '../policy/layout.ts';
import { limitConfig, resolveLimits } from '../policy/limits.ts';
import type { ImageSource, ReadBlob, Sandbox, SandboxEngine, SandboxSpec } from '../sandbox.ts';
import { unlessAborted } from '../util/unless-aborted.ts';
import { type Client, engineMessage, ping, statusOf } from './api/client.ts';
import { Containers } from './containers/containers.ts';
import { type Identity, labelsFor } from './containers/labels.ts';
import { reap } from './containers/reap.ts';
import { DockerSandbox } from './docker-sandbox.ts';
import { findImage } from './images/find-image.ts';
import { Images } from './images/images.ts';
import { type ProbedImage, rootShell } from './images/probe-image.ts';
import { startRelay } from './relay.ts';

export interface EngineSettings extends Identity {
  /** An OCI runtime that the engine knows, such as `runsc`. */
  runtime?: string;
  log: (message: string) => void;
}

export interface EngineDescription {
  host: string;
  name: string;
  version: string;
  storageDriver: string;
  cpus: number;
  memoryBytes: number;
  runtimes: string[];
  /** The limits that this engine's kernel would not enforce. */
  unenforced: string[];
}

export class DockerEngine implements SandboxEngine {
  readonly kind = 'docker';
  readonly #client: Client;
  readonly #settings: EngineSettings;
  readonly #containers: Containers;
  readonly #images: Images;
  readonly #opening = new Set<Promise<unknown>>();
  readonly #open = new Set<Sandbox>();
  /** The kernel counts a user's processes across containers, so each sandbox gets a user of its own. */
  #users = randomInt(UID_COUNT);
  readonly #stalls = new StallWatch(async () => this.#open.size > 0 && ping(this.#client));
  #closed = false;

  constructor(client: Client, settings: EngineSettings) {
    this.#client = client;
    this.#settings = settings;
    this.#containers = new Containers(client, settings.log, settings.runtime);
    this.#images = new Images(this.#containers, settings, settings.log);
  }

  /** Rejects with a UsageError where the engine has gone down since. */
  async describe(): Promise<EngineDescription> {
    await ping(this.#client);
    const { host, info } = this.#client;
    const enforced = { memory: info.MemoryLimit, cpus: info.CpuCfsQuota, pids: info.PidsLimit };
    return {
      host,
      name: info.Name,
      version: info.ServerVersion,
      storageDriver: info.Driver,
      cpus: info.NCPU,
      memoryBytes: info.MemTotal,
      runtimes: Object.keys(info.Runtimes ?? {}),
      unenforced: Object.entries(enforced).flatMap(([limit, on]) => (on ? [] : [limit])),
    };
  }

  async hasImage(name: string): Promise<boolean> {
    return (await findImage(this.#client, name)) !== undefined;
  }

  async prepare(image: ImageSource | undefined, readBlob: ReadBlob, signal: AbortSignal): Promise<void> {
    await unlessAborted(this.#images.ready(image, readBlob).catch(asFault('prepare an image')), signal);
  }

  async open(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox> {
    signal.throwIfAborted();
    return unlessAborted(this.#openOnImage(spec, signal).catch(asFault('start a sandbox')), signal);
  }

  reap(isOwnerAlive: (owner: string) => boolean): Promise<number> {
    return reap(this.#containers, this.#settings, isOwnerAlive);
  }

  /** Resolves once the containers of the sandboxes that are closed by now are gone. */
  whenRemoved(): Promise<void> {
    return this.#containers.whenRemoved();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stalls.stop();
    await Promise.allSettled([this.#images.close(), ...this.#opening]);
    await Promise.all([...this.#open].map((sandbox) => sandbox.close()));
    await this.#containers.allRemoved();
  }

  async #openOnImage(spec: SandboxSpec, signal: AbortSignal, again = false): Promise<Sandbox> {
    const image = await this.#images.ready(spec.image, spec.readBlob, spec.runId);
    if (spec.gateway) await this.#images.find(undefined, spec.readBlob, spec.runId);
    signal.throwIfAborted();
    if (this.#closed) throw new Error('the engine is closed');
    const opening = this.#start(spec, image, signal).finally(() => this.#opening.delete(opening));
    this.#opening.add(opening);
    return opening.catch((error) => {
      // The image, or the new container, was removed meanwhile.
      if (again || statusOf(error) !== 404) throw error;
      this.#images.forget();
      return this.#openOnImage(spec, signal, true);
    });
  }

  /** An abort does not cut the engine's calls short: only their answers tell what there is to remove. */
  async #start(spec: SandboxSpec, image: ProbedImage, signal: AbortSignal): Promise<Sandbox> {
    const containers = this.#containers;
    const limits = resolveLimits(spec.resources, this.#client.info.NCPU);
    const uid = FIRST_UID + (this.#users++ % UID_COUNT);
    const network = spec.network ? this.#client.env.EVALQ_DOCKER_NETWORK || 'bridge' : undefined;
    const attached = await containers.start('sandbox', {
      ...rootShell(image),
      Hostname: 'sandbox',
      WorkingDir: PATHS.workspace,
      Labels: labelsFor(this.#settings, 'sandbox', spec),
      NetworkDisabled: network === undefined,
      HostConfig: {
        ...limitConfig(limits, uid),
        NetworkMode: network ?? 'none',
        CapAdd: ['SETUID', 'SETGID', 'KILL'],
        AutoRemove: !spec.keep,
      },
    });
    const relayFor = async () => {
      const { id } = await this.#images.find(undefined, spec.readBlob, spec.runId);
      const labels = labelsFor(this.#settings, 'relay', spec);
      return startRelay(containers, { image: id, sandboxId: attached.container.id, labels });
    };
    const sandbox: DockerSandbox = new DockerSandbox({
      ...{ containers, attached, image, limits, uid, network, signal },
      keep: spec.keep,
      stalls: this.#stalls,
      startRelay: relayFor,
      log: this.#settings.log,
      onClosed: () => this.#open.delete(sandbox),
    });
    this.#open.add(sandbox);
    try {
      if (image.workspace) await sandbox.unpack('workspace', image.workspace);
      signal.throwIfAborted();
      return sandbox;
    } catch (error) {
      await sandbox.discard();
      throw error;
    }
  }
}

function asFault(action: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof TrialFault) throw error;
    // 400 is the engine's answer to settings that it cannot honour, such as too little memory.
    const source = statusOf(error) === 400 ? 'setup' : 'harness';
    throw new TrialFault(source, `Docker could not ${action}: ${engineMessage(error)}`, { cause: error });
  };
}
