import { chatcli } from './chatcli.ts';
import { claudeCode } from './claude-code.ts';
import { codex } from './codex.ts';
import { miniSweAgent } from './mini-swe-agent.ts';
import { pi } from './pi.ts';
import type { Preset } from './preset.ts';

export type { Preset };

export const presets: Record<string, Preset> = {
  pi,
  codex,
  'claude-code': claudeCode,
  chatcli,
  'mini-swe-agent': miniSweAgent,
};
