import { type ModelRef, UsageError } from '@evalq/core';
import type { PartialModel } from './schema/fields.ts';

export type DefaultModel = (provider: string) => string | undefined;

/** ChatCLI's names for two of the built-in providers. */
const ALIASES = new Map([
  ['claudeai', 'anthropic'],
  ['googleai', 'gemini'],
]);

export function providerName(written: string): string {
  const name = written.trim().toLowerCase();
  return ALIASES.get(name) ?? name;
}

/** `provider/model` with the provider in its one spelling. A model id keeps its letter case. */
export function plainModelName(written: string): string {
  return written.replace(/^[^/]*/, providerName);
}

/** With a provider given apart, the whole of `model` is the id. `origin` says where the user wrote it. */
export function resolveModel(written: PartialModel, origin: string, defaultModel: DefaultModel): ModelRef {
  const [first = '', ...rest] = written.provider
    ? [written.provider, written.model ?? '']
    : (written.model ?? '').split('/');
  const provider = providerName(first);
  const model = rest.join('/').trim() || (provider && defaultModel(provider));
  if (/^[\w.-]+$/.test(provider) && model) return { provider, model };
  if (!written.provider) {
    throw new UsageError(
      `${origin}: "${written.model}" is neither provider/model nor a provider with a default model; write it as in openai/gpt-4o-mini`,
    );
  }
  throw new UsageError(
    `${origin}: "${written.provider}" is not a provider with a default model; check its name, and name a model too`,
  );
}
