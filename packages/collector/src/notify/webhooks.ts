import type { NotifySettings } from '@evalq/core';
import { type Provider, proxyFor } from '@evalq/models/providers';

/** An entry of `notify`, with its address from this process's environment or else the `problem` with that. */
export interface Webhook extends NotifySettings, Pick<Provider, 'proxy'> {
  /** A secret. */
  url?: string;
  problem?: string;
}

export function resolveWebhooks(notify: readonly NotifySettings[] = [], env: NodeJS.ProcessEnv): Webhook[] {
  return notify.map((settings) => {
    const url = Object.hasOwn(env, settings.url_env) && env[settings.url_env]?.trim();
    if (!url) return { ...settings, problem: `${settings.url_env} is not set` };
    if (!/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url))
      return { ...settings, problem: `${settings.url_env} does not hold an http:// or https:// address` };
    return { ...settings, url, proxy: proxyFor(new URL(url), env) };
  });
}

/** What may be told to others. */
export function describeWebhook({ url_env, format, when, problem }: Webhook) {
  return { url_env, format, when, problem };
}
