import type { Case, Target } from '@evalq/core';
import type { ModelRequest } from '@evalq/models';
import type { Tool } from '../tools/tool.ts';

export function outputLimit(testCase: Case, target: Target): number {
  return target.max_output_tokens ?? testCase.max_output_tokens;
}

/** All that stays the same from one turn's request to the next. */
export function requestSettings(
  testCase: Case,
  target: Target,
  system: string | undefined,
  tools: readonly Tool[],
): Omit<ModelRequest, 'messages'> {
  return {
    system,
    tools: tools.length > 0 ? tools.map(({ definition }) => definition) : undefined,
    maxOutputTokens: outputLimit(testCase, target),
    temperature: target.temperature,
    params: target.params,
  };
}
