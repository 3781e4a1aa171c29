import { parsePlaceholder, type Target } from '@evalq/core';
import type { Problems } from '../problems.ts';
import type { Node } from '../yaml/node.ts';
import { split, TemplateError } from './compile-template.ts';

/** A target's `prompt`, split into its fixed texts and its fields. */
export function readTargetPrompt(node: Node | undefined, problems: Problems): Target['prompt'] {
  if (node?.kind !== 'scalar') return undefined;
  try {
    if (node.included && !node.isTemplate)
      throw new TemplateError(node, '!file fills nothing in; write !template');
    const { texts, fields } = split({ ...node, typed: node.typed.replaceAll('\r\n', '\n') });
    if (fields.length === 0) {
      throw new TemplateError(
        node,
        'uses neither {{prompt}} nor a field of the row, so every case would ask the same. For instructions, use system',
      );
    }
    return [texts[0] ?? '', ...fields.flatMap((field, at) => [parsePlaceholder(field), texts[at + 1] ?? ''])];
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    problems.add(error.place, `prompt: ${error.message}`);
    return undefined;
  }
}
