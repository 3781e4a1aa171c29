import { type ModelRef, modelName } from '@evalq/core';
import { findPrice } from '@evalq/models/price/find-price';
import { defaultModel } from '@evalq/models/providers';
import type { Project } from '@evalq/runner/project';
import { describePrice } from '../output/dry-run.ts';
import { type Finding, finding } from './finding.ts';

/** A key is only looked for, never tried. A fleet's keys are on its workers, so `onFleet` asks for none here. */
export function examineKeys(
  { providers }: Project,
  wanted: readonly ModelRef[],
  onFleet: boolean,
): Finding[] {
  const names = new Set(wanted.map(({ provider }) => provider));
  const present = [...providers.values()].filter(({ key }) => key !== undefined);
  const findings = present.map(({ name, keyEnv }) => finding('ok', 'key', `${keyEnv} is set, for ${name}`));
  if (onFleet) return findings;
  for (const name of names) {
    const provider = providers.get(name);
    if (!provider)
      findings.push(finding('fail', 'key', `there is no provider "${name}"; add it to evalq.yaml`));
    else if (!provider.ready)
      findings.push(
        finding('fail', 'key', `${provider.keyEnv} is not set; put it in the environment or in .env`),
      );
  }
  if (findings.length > 0 || names.size > 0) return findings;
  return [
    finding(
      'warn',
      'key',
      'no provider key is set; put one, such as OPENAI_API_KEY, in the environment or in .env',
    ),
  ];
}

/** With no model asked about: the default model of each provider that has a key. */
export async function examinePrices(
  { config, providers }: Project,
  wanted: readonly ModelRef[],
): Promise<Finding[]> {
  const defaults = [...providers.values()].flatMap(({ name: provider, key }) => {
    const model = key && defaultModel(provider, process.env);
    return model ? [{ provider, model }] : [];
  });
  const findings = (wanted.length > 0 ? wanted : defaults).map(async (model) => {
    const price = await findPrice(model, config.prices, { provider: providers.get(model.provider) });
    if (price) return finding('ok', 'price', `${modelName(model)}: ${describePrice(price)}`);
    return finding(
      'warn',
      'price',
      `${modelName(model)} has none, so it cannot run under --max-cost; add it to prices: in evalq.yaml`,
    );
  });
  return Promise.all(findings);
}
