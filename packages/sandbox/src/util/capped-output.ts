export const DEFAULT_OUTPUT_BYTES = 1024 * 1024;
/** For what a long-lived process or a service prints. */
export const LOG_BYTES = 64 * 1024;

const CUT = '\n[… output cut …]\n';

/** Keeps the start and the end of a stream of any length, `maxBytes` in all. */
export class CappedOutput {
  readonly #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #headRoom: number;
  readonly #tailRoom: number;
  #tailBytes = 0;
  #dropped = false;

  constructor(maxBytes: number) {
    this.#headRoom = Math.ceil(maxBytes / 2);
    this.#tailRoom = maxBytes - this.#headRoom;
  }

  add(chunk: Buffer): void {
    const head = chunk.subarray(0, this.#headRoom);
    if (head.length > 0) this.#head.push(head);
    this.#headRoom -= head.length;
    if (head.length === chunk.length) return;
    this.#tail.push(chunk.subarray(head.length));
    this.#tailBytes += chunk.length - head.length;
    // Trimming at twice the room copies each byte a bounded number of times.
    if (this.#tailBytes > 2 * this.#tailRoom) this.#trim();
  }

  get truncated(): boolean {
    return this.#dropped || this.#tailBytes > this.#tailRoom;
  }

  text(): string {
    if (!this.truncated) return Buffer.concat([...this.#head, ...this.#tail]).toString();
    this.#trim();
    return `${Buffer.concat(this.#head)}${CUT}${Buffer.concat(this.#tail)}`;
  }

  #trim(): void {
    this.#tail = [Buffer.concat(this.#tail).subarray(this.#tailBytes - this.#tailRoom)];
    this.#tailBytes = this.#tailRoom;
    this.#dropped = true;
  }
}
