import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { viewOf } from '@evalq/checks';
import { APIS } from '@evalq/core';

export const KEY = 'sk-live-4f9a7c21d8e05b36';

const prices = { input: 1, output: 2, cached_input: 0.1, cache_write: 1.25 };

export const source = (name) => readFileSync(join(import.meta.dirname, name), 'utf8');

/**
 * `evalq run` on all the targets. Each wire format is a provider of that name, and all are one scripted server.
 * `cases` makes a suite; without it, `args` names one.
 */
export async function runAgents(scene, { script = () => 'Hello.', targets, cases, args = [] }) {
  const provider = await scene.scripted(script, { key: KEY, prices, reasoningState: true });
  const models = Object.values(targets).flatMap(({ model }) => model ?? []);
  scene.configure({
    providers: Object.fromEntries(
      APIS.map((api) => [api, { api, base_url: provider.baseUrl(api), api_key_env: 'SCRIPTED_KEY' }]),
    ),
    prices: Object.fromEntries(models.map((model) => [model, prices])),
    targets,
    default_targets: Object.keys(targets),
  });
  if (cases) scene.write('suites/suite.yaml', { cases });

  const result = await scene.report('run', '--deadline', '4m', ...args, { env: { SCRIPTED_KEY: KEY } });
  const records = (await scene.trials(result.report.run_id)).map(({ record, evidence }) => {
    const view = evidence && viewOf(evidence);
    return { ...record, transcript: view?.transcript, tool_calls: view?.toolCalls };
  });
  return { ...result, records, provider };
}
