import { EventEmitter } from 'node:events';
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';

/**
 * `runs`: a run began, stopped or ended. `idle`: a run may be ready to seal. `requests`: a question awaits the
 * collector. `turn:<reservation>`: a waiting request should ask again. `parcel:<id>`: an answer is there.
 */
export type EventName = 'runs' | 'idle' | 'requests' | `turn:${string}` | `parcel:${string}`;

/** Hints that save a poll. They can be lost, so every listener also looks for itself now and then. */
export interface Events {
  /** Gives the function that stops listening. */
  on(name: EventName, listener: () => void): () => void;
  close(): void;
}

export async function listenToEvents(redis: Redis): Promise<Events> {
  const emitter = new EventEmitter().setMaxListeners(0);
  const subscriber = redis.duplicate();
  subscriber.on('error', () => {});
  subscriber.on('message', (_channel, names: string) => {
    for (const name of names.split(' ')) emitter.emit(name);
  });
  await subscriber.subscribe(keys.events);
  return {
    on(name, listener) {
      emitter.on(name, listener);
      return () => emitter.off(name, listener);
    },
    close: () => subscriber.disconnect(),
  };
}

export async function announce(redis: Redis, name: EventName): Promise<void> {
  await redis.publish(keys.events, name);
}
