export const NOTIFY_FORMATS = ['slack', 'json'] as const;
export const NOTIFY_WHEN = ['gate_failed', 'always'] as const;

/** An entry of `notify` in evalq.yaml. It holds no secret. */
export interface NotifySettings {
  url_env: string;
  format: (typeof NOTIFY_FORMATS)[number];
  when: (typeof NOTIFY_WHEN)[number];
}
