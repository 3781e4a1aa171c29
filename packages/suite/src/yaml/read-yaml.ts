import { dirname } from 'node:path';
import { UsageError } from '@evalq/core';
import { LIMITS } from '../limits.ts';
import type { Problems } from '../problems.ts';
import { type NamedPath, readText } from '../read-file.ts';
import { filterEntries, isNull, type MapNode } from './node.ts';
import { parseYaml } from './parse-yaml.ts';
import { resolveNodes } from './resolve-nodes.ts';

/** The file's top-level keys, less the `x-` ones that only hold anchors. Undefined where it has problems. */
export function readYaml(file: NamedPath, problems: Problems): MapNode | undefined {
  const { root: parsed, placeAt } = parseYaml(readText(file, LIMITS.yamlBytes), file.name);
  const root = resolveNodes(parsed, { directory: dirname(file.path), placeAt, problems });
  if (!root) return undefined;
  if (isNull(root)) return { kind: 'map', entries: new Map(), file: file.name, line: 1 };
  if (root.kind !== 'map')
    throw new UsageError(`${file.name}:${root.line}: the top level must be keys with values`);
  return filterEntries(root, (key) => !key.startsWith('x-'));
}
