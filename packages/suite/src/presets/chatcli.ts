import type { Preset } from './preset.ts';

// Its own limit would count the time spent waiting for the provider; the case's timeout is the one that holds.
const options = ['--raw', '--no-anim', '--provider', 'OPENAI', '--model', '{{model}}', '--timeout', '24h'];

/** Written from ChatCLI's source, and not tested against the program. */
export const chatcli: Preset = {
  apis: ['openai-chat'],
  command: {
    chat: ['chatcli', '-p', '{{prompt}}', ...options],
    coder: ['chatcli', '-p', '/coder {{prompt}}', ...options],
  },
  record_env: 'CHATCLI_EVAL_RECORD',
  policy_env: 'CHATCLI_CODER_POLICY_OVERLAY',
  env: {
    OPENAI_API_URL: '{{base_url}}/chat/completions',
    CHATCLI_MEMORY_ENABLED: '{{with_memory}}',
    CHATCLI_BOOTSTRAP_ENABLED: '{{with_memory}}',
    CHATCLI_MEMORY_AUTORECALL: '{{with_memory}}',
    CHATCLI_SESSION_AUTORECALL: '{{with_memory}}',
    CHATCLI_SESSION_AUTOSAVE: 'false',
    CHATCLI_CODER_CHECKPOINTS: 'off',
    CHATCLI_DISABLE_HISTORY: 'true',
    CHATCLI_DISABLE_VERSION_CHECK: 'true',
    CHATCLI_HOOKS_ENABLED: 'false',
  },
};
