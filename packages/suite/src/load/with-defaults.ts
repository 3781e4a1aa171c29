import { posix } from 'node:path';
import type { Problems } from '../problems.ts';
import { fieldsIn } from '../template/compile-template.ts';
import type { MapNode, Node } from '../yaml/node.ts';

/** Under any other key, the case's value replaces the default. */
const MERGED_KEYS = ['env', 'grade_files', 'setup', 'checks'];

export function withDefaults(own: MapNode, defaults: MapNode | undefined, problems: Problems): MapNode {
  const entries = new Map(own.entries);
  for (const [key, inherited] of defaults?.entries ?? []) {
    const entry = own.entries.get(key);
    if (!entry) entries.set(key, inherited);
    else if (MERGED_KEYS.includes(key))
      entries.set(key, { key: entry.key, value: merge(key, entry.value, inherited.value, problems) });
  }
  return { ...own, entries };
}

function merge(key: string, own: Node, inherited: Node, problems: Problems): Node {
  if (own.kind === 'map' && inherited.kind === 'map') {
    const replaced = new Set([...own.entries.keys()].map((name) => posix.normalize(name)));
    const kept = [...inherited.entries].filter(([name]) => !replaced.has(posix.normalize(name)));
    return { ...own, entries: new Map([...kept, ...own.entries]) };
  }
  if (own.kind === 'list' && inherited.kind === 'list') {
    const [first, second] = key === 'setup' ? [inherited, own] : [own, inherited];
    return { ...own, items: [...first.items, ...second.items] };
  }
  const whole = [own, inherited].find(
    (node) => node.kind === 'scalar' && (node.included || fieldsIn(node).length > 0),
  );
  if (whole)
    problems.add(
      whole,
      `${key} from a field or a file cannot merge; give it in the case or in defaults, not both`,
    );
  // The side with the wrong form is kept, so that its mistake is reported.
  return own.kind === (key === 'setup' || key === 'checks' ? 'list' : 'map') ? inherited : own;
}
