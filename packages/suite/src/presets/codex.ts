import type { Preset } from './preset.ts';

// The container is the sandbox, and Codex's own cannot start inside it.
const command = [
  'codex',
  'exec',
  '--skip-git-repo-check',
  '--ephemeral',
  '--sandbox',
  'danger-full-access',
  '--',
  '{{prompt}}',
];

// Web search runs at the provider, where no cap can bound it. A request may wait long for money or a rate limit.
const config = `model = "{{model}}"
model_provider = "evalq"
developer_instructions = "{{system}}"
approval_policy = "never"
web_search = "disabled"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
apps = false
plugins = false
image_generation = false

[model_providers.evalq]
name = "evalq"
base_url = "{{base_url}}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_idle_timeout_ms = 86400000
`;

export const codex: Preset = {
  apis: ['openai-responses'],
  command: { chat: command, coder: command },
  mcp_args: [
    '--config',
    'mcp_servers.evalq={url="{{mcp_url}}",required=true,tool_timeout_sec=86400,default_tools_approval_mode="approve"}',
  ],
  home_files: { '.codex/config.toml': config },
};
