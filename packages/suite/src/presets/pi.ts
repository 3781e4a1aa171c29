import type { Preset } from './preset.ts';

export const pi: Preset = {
  command: { coder: ['pi', '--provider', 'evalq', '--model', '{{model}}', '-p', '{{prompt}}'] },
};
