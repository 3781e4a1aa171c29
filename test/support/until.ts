import { setTimeout as sleep } from 'node:timers/promises';

/** Gives the first truthy answer. The limit only turns a hang into a message. */
export async function until(look, what = String(look), limitMs = 90_000) {
  for (const end = Date.now() + limitMs; Date.now() < end; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${typeof what === 'function' ? what() : what}`);
}
