import { gzipSync } from 'node:zlib';
import { GZIP_TYPE } from '../data/page-contents.ts';

/** So much stays plain JSON, so that grep and a scanner for secrets can read an ordinary page. */
const PLAIN_CHARS = 2_000_000;

/** Collects a page's blocks of data. `check` sees each before it is compressed. */
export class BlockWriter {
  readonly elements: string[] = [];
  bytes = 0;

  constructor(private readonly check?: (text: string) => void) {}

  /** The number that the next block will have. */
  get next(): number {
    return this.elements.length;
  }

  add(value: unknown, { compress = true } = {}): number {
    const [block, json] = [this.next, JSON.stringify(value)];
    this.check?.(json);
    const element =
      compress && this.bytes + json.length > PLAIN_CHARS
        ? `<script type="${GZIP_TYPE}" id="block-${block}">${gzipSync(json, { level: 4 }).toString('base64')}</script>\n`
        : jsonElement(`block-${block}`, json);
    this.elements.push(element);
    this.bytes += Buffer.byteLength(element);
    return block;
  }
}

/** With no `<` left in it, nothing in it can end the element. */
export function jsonElement(id: string, json: string): string {
  return `<script type="application/json" id="${id}">${json.replaceAll('<', '\\u003c')}</script>\n`;
}
