import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { MIB } from '../../policy/limits.ts';
import type { Call, Reply, Supervisor } from '../supervisor.ts';

/** Nothing larger is hashed or remembered. */
const MAX_BYTES = 8 * MIB;

/** What read-only operations have answered, by the digest of the files that they looked at. One for an engine. */
export type ReplyCache = LRUCache<string, Reply>;

export function newReplyCache(): ReplyCache {
  return new LRUCache({
    maxSize: 4 * MAX_BYTES,
    maxEntrySize: MAX_BYTES,
    sizeCalculation: ({ stdout }) => stdout.length + Buffer.poolSize,
  });
}

/**
 * Until its first command, a sandbox's files follow from its image and from what the harness has written. So the
 * trials of one case need list and scan them only once. Any operation that does not pass through here ends that.
 */
export class KnownFiles {
  #digest: string | undefined;
  /** The supervisor's count of operations when the digest was last right. */
  #operations = 0;

  /** `origin` stands for everything that decides the files of a new container. */
  constructor(
    private readonly supervisor: Supervisor,
    private readonly cache: ReplyCache,
    origin: string,
  ) {
    this.#digest = origin;
  }

  /** Runs a write whose result depends only on the files so far and on `inputs`. */
  async write(inputs: readonly (string | Buffer)[], apply: () => Promise<void>): Promise<void> {
    const digest = this.#digestWith(inputs);
    await apply();
    this.#settle(digest);
  }

  /** Runs a call that changes nothing, unless a sandbox with the same files has answered it. */
  async inspect(call: Call): Promise<Reply> {
    const key = this.#digestWith([call.as, String(call.maxBytes), ...call.argv]);
    if (key === undefined) return this.supervisor.call(call);
    const known = this.cache.get(key);
    if (known) return known;
    const reply = await this.supervisor.call(call);
    this.#settle(this.#digest);
    // A scan gives the times of large files on stderr, and those differ between trials.
    if (reply.status === 0 && reply.stderr === '' && !reply.outOfMemory) this.cache.set(key, reply);
    return reply;
  }

  #digestWith(inputs: readonly (string | Buffer)[]): string | undefined {
    if (this.#digest === undefined || this.#operations !== this.supervisor.operations) return undefined;
    if (inputs.reduce((sum, { length }) => sum + length, 0) > MAX_BYTES) return undefined;
    const hash = createHash('sha256').update(this.#digest);
    for (const input of inputs) hash.update(`\0${Buffer.byteLength(input)}\0`).update(input);
    return hash.digest('hex');
  }

  #settle(digest: string | undefined): void {
    this.#digest = digest;
    this.#operations = this.supervisor.operations;
  }
}
