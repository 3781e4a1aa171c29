import { get } from 'node:http';
import { tryRun } from '../programs.mjs';

/** Whether a Docker engine answers at this address. A local socket needs no Docker client. */
export async function engineAnswers(host) {
  if (!host.startsWith('unix://')) return tryRun(['docker', 'version'], { timeout: 8000 }) !== undefined;
  const options = { socketPath: host.slice('unix://'.length), path: '/_ping', agent: false };
  return new Promise((resolve) => {
    get({ ...options, signal: AbortSignal.timeout(5000) }, (response) => {
      response.resume();
      resolve(response.statusCode === 200);
    }).on('error', () => resolve(false));
  });
}
