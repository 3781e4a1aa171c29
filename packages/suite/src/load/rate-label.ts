import { checkLabel } from '@evalq/checks/check-label';
import type { Check } from '@evalq/core';
import { fieldsIn } from '../template/compile-template.ts';
import { childOf, descendantsOf, type Node } from '../yaml/node.ts';

/** The label of a dataset's check as it is written, with its `{{ fields }}`; undefined where no row changes it. */
export function rateLabelOf(node: Node, check: Check): string | undefined {
  const written = childOf(node, check.name === undefined ? check.kind : 'name');
  const parts = written ? [...descendantsOf(written)] : [];
  if (parts.flatMap(fieldsIn).length === 0) return undefined;
  const text = parts.flatMap((part) => (part.kind === 'scalar' ? part.typed : [])).join(', ');
  return check.name === undefined ? checkLabel(check, 1, false, text) : text;
}
