import type { Api } from '@evalq/core';
import type { Preset } from './preset.ts';

const API_NAMES: Record<Api, string> = {
  'openai-chat': 'openai-completions',
  'openai-responses': 'openai-responses',
  anthropic: 'anthropic-messages',
  gemini: 'google-generative-ai',
};

/** One provider for each format, so that `{{api}}` in the command picks the right one. */
const providers = Object.entries(API_NAMES).map(([api, name]) => [
  `evalq-${api}`,
  {
    api: name,
    // pi's Gemini client takes the version as part of the base URL.
    baseUrl: api === 'gemini' ? '{{base_url}}/v1beta' : '{{base_url}}',
    apiKey: '{{token}}',
    models: [{ id: '{{model}}' }],
  },
]);

const program = ['pi', '--provider', 'evalq-{{api}}', '--model', '{{model}}', '--no-session'];

// pi has no `--`. The space keeps a prompt that starts with -, @ or / from being an option, file or command.
const prompt = ['-p', ' {{prompt}}'];

export const pi: Preset = {
  command: { chat: [...program, '--no-tools', ...prompt], coder: [...program, ...prompt] },
  env: { PI_OFFLINE: '1' },
  home_files: {
    '.pi/agent/models.json': JSON.stringify({ providers: Object.fromEntries(providers) }),
    '.pi/agent/APPEND_SYSTEM.md': '{{system}}',
  },
};
