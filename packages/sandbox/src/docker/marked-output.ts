/**
 * Picks one operation's output from a channel: what lies between two lines that start with its marker.
 * The marker is random and known to root alone, so nothing that a command prints can stand for one.
 */
export class MarkedOutput {
  /** What followed the marker on each line so far. */
  readonly notes: string[] = [];
  readonly #marker: Buffer;
  readonly #onOutput: (data: Buffer) => void;
  #held: Buffer = Buffer.alloc(0);

  constructor(marker: string, onOutput: (data: Buffer) => void) {
    this.#marker = Buffer.from(marker);
    this.#onOutput = onOutput;
  }

  get ended(): boolean {
    return this.notes.length === 2;
  }

  add(chunk: Buffer): void {
    let data = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    while (!this.ended) {
      const found = data.indexOf(this.#marker);
      const outputEnd = found >= 0 ? found : this.#possibleStart(data);
      if (this.notes.length === 1 && outputEnd > 0) this.#onOutput(data.subarray(0, outputEnd));
      const lineEnd = found >= 0 ? data.indexOf('\n', found) : -1;
      if (lineEnd < 0) {
        this.#held = data.subarray(outputEnd);
        return;
      }
      this.notes.push(data.toString('latin1', found + this.#marker.length, lineEnd).trim());
      data = data.subarray(lineEnd + 1);
    }
  }

  /** Where a marker that the next chunk completes could begin. */
  #possibleStart(data: Buffer): number {
    const start = data.indexOf(this.#marker.subarray(0, 1), Math.max(0, data.length - this.#marker.length));
    return start < 0 ? data.length : start;
  }
}
