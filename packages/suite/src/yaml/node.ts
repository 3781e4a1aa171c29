import type { Place } from '../place.ts';
import type { NamedPath } from '../read-file.ts';

/** YAML with its aliases, merge keys and tags resolved, and with the place and spelling of each value kept. */
export type Node = ScalarNode | ListNode | MapNode;

export interface ScalarNode extends Place {
  kind: 'scalar';
  value: string | number | boolean | null;
  /** The text as typed: `1.10` where the value is 1.1. */
  typed: string;
  /** Set by `!template`, with `included`. */
  isTemplate?: boolean;
  /** Set by `!file`. `value` is null where the content is not text. */
  included?: NamedPath & { bytes: Buffer; mode: number };
}

export interface ListNode extends Place {
  kind: 'list';
  items: Node[];
}

export interface MapNode extends Place {
  kind: 'map';
  entries: Map<string, Entry>;
}

export interface Entry {
  key: ScalarNode;
  value: Node;
}

/** A key with nothing after it, `null` or `~`. */
export function isNull(node: Node): boolean {
  return node.kind === 'scalar' && node.value === null && !node.included;
}

export function childOf(node: Node | undefined, key: PropertyKey): Node | undefined {
  if (node?.kind === 'map') return node.entries.get(String(key))?.value;
  return node?.kind === 'list' && typeof key === 'number' ? node.items[key] : undefined;
}

/** The place of the last key or item on a path that the file has. */
export function placeOf(node: Node, path: readonly PropertyKey[]): Place {
  let place: Place = node;
  let current: Node | undefined = node;
  for (const key of path) {
    const parent: Node = current;
    current = childOf(parent, key);
    if (!current) break;
    place = (parent.kind === 'map' && parent.entries.get(String(key))?.key) || current;
  }
  return place;
}

export function* descendantsOf(node: Node | undefined): Generator<Node> {
  if (node) yield node;
  if (node?.kind === 'list') for (const item of node.items) yield* descendantsOf(item);
  if (node?.kind === 'map') for (const { value } of node.entries.values()) yield* descendantsOf(value);
}

export function scalarsOf(node: Node | undefined): ScalarNode[] {
  return [...descendantsOf(node)].filter((inner) => inner.kind === 'scalar');
}

/** None for what is not a list. */
export function itemsOf(node: Node | undefined): Node[] {
  return node?.kind === 'list' ? node.items : [];
}

export function filterEntries(node: MapNode, keep: (key: string, value: Node) => boolean): MapNode {
  return { ...node, entries: new Map([...node.entries].filter(([key, { value }]) => keep(key, value))) };
}
