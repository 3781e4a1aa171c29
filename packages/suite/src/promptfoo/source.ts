import { existsSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import { formatCount } from '@evalq/core';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { LIMITS } from '../limits.ts';
import { errorAt, type Place } from '../place.ts';
import { Problems } from '../problems.ts';
import { beside, type NamedPath, readText } from '../read-file.ts';
import { childOf, isNull, type Node } from '../yaml/node.ts';
import { parseYaml } from '../yaml/parse-yaml.ts';
import { resolveNodes } from '../yaml/resolve-nodes.ts';
import { Notes } from './notes.ts';

/** A file of code, perhaps with the name of a function after a colon. */
export const CODE_FILE = /^(?:file:\/\/)?(?<path>.+\.(?:[cm]?[jt]s|py|rb))(?::(?<name>[\w.]+))?$/;

export const DATA_FILE = /\.(ya?ml|json)$/i;

/** A promptfoo configuration, and the files that it names. Their paths are relative to its directory. */
export class Source {
  readonly notes = new Notes();
  #visits = 0;

  constructor(readonly file: NamedPath) {}

  /** The file that a reference names, with or without `file://`. */
  locate(reference: string, at: Place): NamedPath {
    const file = beside(withoutScheme(reference), this.file);
    if (!existsSync(file.path)) throw errorAt(at, `${file.name} does not exist`);
    return file;
  }

  /** As `locate`, for a reference that may be a glob. */
  glob(reference: string, at: Place): NamedPath[] {
    const [pattern, cwd] = [withoutScheme(reference), dirname(this.file.path)];
    if (!isDynamicPattern(pattern) || existsSync(resolve(cwd, pattern))) return [this.locate(pattern, at)];
    const matches = globSync(pattern, { cwd }).sort();
    if (matches.length === 0) throw errorAt(at, `no file matches ${pattern}`);
    return matches.map((match) => this.locate(match, at));
  }

  text(file: NamedPath): string {
    return readText(file, LIMITS.yamlBytes);
  }

  /** YAML, JSON or JSON Lines, with each `$ref` followed. */
  data(file: NamedPath): Node {
    const root = this.#parse(file);
    return this.#follow(root, root, 0);
  }

  /** The content of a YAML or JSON file in place of its `file://` reference. */
  include(node: Node | undefined): Node | undefined {
    const reference = textIn(node);
    const isData = reference?.startsWith('file://') && DATA_FILE.test(reference);
    return node && reference && isData ? this.data(this.locate(reference, node)) : node;
  }

  #parse(file: NamedPath): Node {
    const text = this.text(file);
    if (extname(file.path) !== '.jsonl') return parseData(text, file.name);
    // As the items of a list, which keeps their line numbers.
    return parseData(text.replace(/^(?=[^\n]*\S)/gm, '- '), file.name);
  }

  #follow(node: Node, root: Node, depth: number): Node {
    if (depth > LIMITS.yamlDepth) throw errorAt(node, 'a $ref leads back to itself, or is nested too deeply');
    if (++this.#visits > LIMITS.yamlTokens)
      throw errorAt(node, `there are more than the limit of ${formatCount(LIMITS.yamlTokens)} values`);
    if (node.kind === 'scalar') return node;
    const follow = (inner: Node) => this.#follow(inner, root, depth + 1);
    if (node.kind === 'list') return { ...node, items: node.items.map(follow) };

    const entries = new Map(
      [...node.entries].map(([name, { key, value }]) => [name, { key, value: follow(value) }]),
    );
    const [path, pointer = ''] = textIn(childOf(node, '$ref'))?.split('#') ?? [];
    if (path === undefined || /^https?:/.test(path)) return { ...node, entries };
    const document = path === '' ? root : this.#parse(this.locate(path, node));
    const target = pointer
      .split('/')
      .slice(1)
      .reduce<Node | undefined>(
        (parent, key) => childOf(parent, parent?.kind === 'list' ? Number(key) : key.replaceAll('~1', '/')),
        document,
      );
    // It may be a JSON Schema's reference to its own definitions.
    if (!target) return { ...node, entries };
    const found = this.#follow(target, document, depth + 1);
    entries.delete('$ref');
    return found.kind === 'map' ? { ...found, entries: new Map([...found.entries, ...entries]) } : found;
  }
}

export function parseData(text: string, name: string): Node {
  const problems = new Problems();
  const { root, placeAt } = parseYaml(text, name);
  const node = resolveNodes(root, { directory: dirname(name), placeAt, problems });
  if (!node) throw problems.toError();
  return node;
}

function withoutScheme(reference: string): string {
  return reference.replace(/^file:\/\//, '');
}

export function textIn(node: Node | undefined): string | undefined {
  return node?.kind === 'scalar' && typeof node.value === 'string' ? node.value : undefined;
}

/** The items of a list. Any other value is a list of one. */
export function asList(node: Node | undefined): Node[] {
  if (!node || isNull(node)) return [];
  return node.kind === 'list' ? node.items : [node];
}

/** The keys that have a value, each with its place. */
export function entriesIn(node: Node | undefined): { name: string; key: Place; value: Node }[] {
  const entries = node?.kind === 'map' ? [...node.entries] : [];
  return entries.flatMap(([name, entry]) => (isNull(entry.value) ? [] : { name, ...entry }));
}

/** As promptfoo reads it, where `1.10` is the number 1.1. */
export function dataOf(node: Node | undefined): unknown {
  if (node?.kind === 'list') return node.items.map(dataOf);
  if (node?.kind !== 'map') return node?.value;
  return Object.fromEntries([...node.entries].map(([key, { value }]) => [key, dataOf(value)]));
}
