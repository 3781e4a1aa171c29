import { setTimeout as sleep } from 'node:timers/promises';
import { LABELS } from '@evalq/sandbox/docker/labels';
import { docker } from '../support/docker.ts';
import { until } from '../support/until.ts';

export const LOCK_MS = 3000;
export const WORKER_FLAGS = ['--concurrency', 8, '--lock-timeout', `${LOCK_MS}ms`];

/** Each does its damage, and gives once the fleet has all its services again. */
export const FLEET_FAULTS = {
  async 'worker killed'({ scene, fleet, pick }) {
    const index = pick(fleet.workers.length);
    await fleet.workers[index].end('SIGKILL');
    fleet.workers[index] = await scene.worker(...WORKER_FLAGS);
  },

  async 'collector killed'({ scene, fleet }) {
    await fleet.collector.end('SIGKILL');
    fleet.collector = await scene.collector();
  },

  async 'worker frozen past its lock'({ fleet, pick }) {
    const worker = fleet.workers[pick(fleet.workers.length)];
    worker.signal('SIGSTOP');
    await sleep(2 * LOCK_MS);
    worker.signal('SIGCONT');
  },

  async 'Redis killed and restarted'({ scene, pick }) {
    await scene.redis.crash();
    // Some outages are shorter than a lock, and some longer.
    await sleep(pick(1.5 * LOCK_MS));
    await scene.redis.up();
  },

  async 'running containers removed'({ runId }) {
    const running = () => docker('ps', '--quiet', '--filter', `label=${LABELS.run}=${runId}`);
    const ids = await until(running, 'a running container');
    await docker('rm', '--force', ...ids.split('\n')).catch(() => {});
  },
};

/** With the share of requests that meets each. */
export const PROVIDER_FAULTS = {
  'provider 429': [0.02, { status: 429, headers: { 'retry-after-ms': '50' } }],
  'provider 500': [0.02, { status: 500 }],
  'reply cut': [0.01, { text: 'done', fault: 'cut' }],
  'provider hung': [0.01, { text: 'done', fault: 'hang' }],
};
