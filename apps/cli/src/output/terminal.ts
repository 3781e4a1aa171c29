import { loggable, printable } from '@evalq/core';

const CLEAR_LINE = '\r\x1b[K';

export function isLive(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== 'dumb';
}

/** A line on stderr, over the progress line if one is showing. */
export function say(text: string): void {
  process.stderr.write(`${isLive(process.stderr) ? CLEAR_LINE : ''}${loggable(text)}\n`);
}

export function warn(text: string): void {
  say(`warning: ${text}`);
}

/** Rewrites the last line of a terminal. */
export function showInPlace(text: string): void {
  process.stderr.write(CLEAR_LINE + text.slice(0, (process.stderr.columns || 80) - 1));
}

/** Results, on stdout. The caller has made foreign text safe. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === 'EPIPE' || error.code === 'ERR_STREAM_DESTROYED') resolve();
      else reject(new Error(`cannot write to stdout: ${error.message}`));
    });
  });
}

export function printLine(text: string): Promise<void> {
  return print(`${loggable(text)}\n`);
}

/** JSON leaves these as they are, and a terminal would obey them. */
export function escapeControls(json: string): string {
  return json.replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, printable);
}

export function printJson(value: unknown): Promise<void> {
  return print(`${escapeControls(JSON.stringify(value, null, 2))}\n`);
}

export function terminalOptions(): { color: boolean; width?: number } {
  return { color: isLive(process.stdout) && process.stdout.hasColors(), width: process.stdout.columns };
}

export function flushed(): Promise<unknown> {
  const drain = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write('', resolve));
  return Promise.all([drain(process.stdout), drain(process.stderr)]);
}
