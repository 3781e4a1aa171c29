import { dirname } from 'node:path';
import { UsageError } from '@evalq/core';
import { LineCounter, parseDocument, type YAMLError } from 'yaml';
import { LIMITS } from '../limits.ts';
import type { Problems } from '../problems.ts';
import { type NamedPath, readText } from '../read-file.ts';
import { filterEntries, isNull, type MapNode } from './node.ts';
import { resolveNodes } from './resolve-nodes.ts';

const SYNTAX_ADVICE: Partial<Record<YAMLError['code'], string>> = {
  MULTIPLE_DOCS: 'a second YAML document starts here; give each its own file',
  TAB_AS_INDENT: 'YAML is indented with spaces, and this line has a tab',
  BLOCK_AS_IMPLICIT_KEY: 'invalid YAML: check the indentation, and put quotes around text that holds ": "',
};

/** The file's top-level keys, less the `x-` ones that only hold anchors. Undefined where it has problems. */
export function readYaml(file: NamedPath, problems: Problems): MapNode | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(file, LIMITS.yamlBytes), {
    lineCounter,
    schema: 'core',
    merge: false,
    prettyErrors: false,
    // The library's search for duplicates is quadratic, and does not name the key.
    uniqueKeys: false,
  });
  const placeAt = (offset: number) => ({ file: file.name, line: lineCounter.linePos(offset).line });
  // Later syntax errors are mostly echoes of the first.
  const [error] = document.errors;
  if (error) {
    problems.add(placeAt(error.pos[0]), SYNTAX_ADVICE[error.code] ?? `invalid YAML: ${error.message}`);
    return undefined;
  }
  const root = resolveNodes(document.contents, { directory: dirname(file.path), placeAt, problems });
  if (!root) return undefined;
  if (isNull(root)) return { kind: 'map', entries: new Map(), file: file.name, line: 1 };
  if (root.kind !== 'map')
    throw new UsageError(`${file.name}:${root.line}: the top level must be keys with values`);
  return filterEntries(root, (key) => !key.startsWith('x-'));
}
