import type { Preset } from './preset.ts';

// Its own limit would count the time spent waiting for the provider; the case's timeout is the one that holds.
const options = ['--raw', '--no-anim', '--provider', 'OPENAI', '--model', '{{model}}', '--timeout', '24h'];

/**
 * It has no `policy_env`, so a case's policy is refused: ChatCLI 1.188 reads its rules only from files that the
 * model can overwrite.
 */
export const chatcli: Preset = {
  apis: ['openai-chat', 'openai-responses'],
  command: {
    // In one word, or a prompt that starts with - would be read as an option.
    chat: ['chatcli', '--prompt={{prompt}}', ...options],
    coder: ['chatcli', '--prompt=/coder {{prompt}}', ...options],
  },
  // Its stdout shows every tool's output too.
  answer_from: 'model',
  unseen_calls: true,
  // Read by later versions than 1.188.
  record_env: 'CHATCLI_EVAL_RECORD',
  home_files: {
    // By default it asks before it writes or runs anything, and nobody would answer.
    '.chatcli/coder_policy.json': JSON.stringify({ rules: [{ pattern: '', action: 'allow' }] }),
    '.chatcli/openai-chat.env': 'OPENAI_USE_RESPONSES=false\n',
    '.chatcli/openai-responses.env': 'OPENAI_USE_RESPONSES=true\n',
  },
  env: {
    CHATCLI_DOTENV: '{{home}}/.chatcli/{{api}}.env',
    OPENAI_API_URL: '{{base_url}}/chat/completions',
    // It takes Responses for the models that it knows to prefer it, whatever it is told.
    OPENAI_RESPONSES_API_URL: '{{base_url}}/responses',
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
