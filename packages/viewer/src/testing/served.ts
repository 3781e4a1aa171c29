import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startViewer } from '../server/start-viewer.ts';

/** An empty data directory, and a viewer on it. `ask` gives a method's answer, or `{ status, error }`. */
export async function serve(options = {}) {
  const root = mkdtempSync(join(tmpdir(), 'evalq-view-'));
  const dataDir = join(root, 'data');
  const viewer = await startViewer({ dataDir, listen: { host: '127.0.0.1', port: 0 }, ...options });
  onTestFinished(async () => {
    await viewer.close();
    rmSync(root, { recursive: true });
  });
  const origin = `http://127.0.0.1:${new URL(viewer.address).port}`;
  const apiPath = (method, query = {}) => `/api/${method}?q=${encodeURIComponent(JSON.stringify(query))}`;
  const ask = async (method, query?) => {
    const response = await fetch(origin + apiPath(method, query));
    return response.ok ? response.json() : { status: response.status, ...(await response.json()) };
  };
  return { root, dataDir, viewer, origin, apiPath, ask };
}
