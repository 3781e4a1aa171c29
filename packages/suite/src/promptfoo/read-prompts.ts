import { extname } from 'node:path';
import { isObject } from '@evalq/core';
import type { Place } from '../place.ts';
import type { NamedPath } from '../read-file.ts';
import { childOf, type Node } from '../yaml/node.ts';
import { NotCarriedOver } from './notes.ts';
import { asList, dataOf, entriesIn, type Source, textIn } from './source.ts';

export interface Prompt {
  place: Place;
  /** A Nunjucks template of text, or of a chat as JSON or YAML. */
  template: string;
  label?: string;
  /** What a provider's `prompts` can call it. */
  names: string[];
}

const BARE_PATH = /^\S+\.(txt|md|j2|jsonl?|ya?ml|csv|[cm]?[jt]s|py|sh|rb)(:[\w.]+)?$/;

export function readPrompts(written: Node | undefined, source: Source): Prompt[] {
  if (!written) return [{ place: { file: source.file.name }, template: '{{prompt}}', names: [] }];
  const entries =
    written.kind === 'map'
      ? entriesIn(written).map(({ name, value }) => ({ node: value, raw: name, label: textIn(value) }))
      : asList(written).map((node) => ({
          node,
          raw: textIn(childOf(node, 'raw') ?? childOf(node, 'id') ?? node),
          label: textIn(childOf(node, 'label')),
        }));
  return entries.flatMap(({ node, raw, label }) => {
    const templates = source.notes.attempt(node, () => {
      if (childOf(node, 'config')) throw new NotCarriedOver('a prompt with its own config: make it a target');
      return templatesOf(raw, node, source);
    });
    const names = [label ?? raw?.replace('file://', ''), textIn(childOf(node, 'id'))].flatMap(
      (name) => name ?? [],
    );
    return (templates ?? []).map((template) => ({ place: node, template, label, names }));
  });
}

function templatesOf(raw: string | undefined, at: Place, source: Source): string[] {
  if (raw === undefined) throw new NotCarriedOver('a prompt must be text, a file, or have raw or id');
  if (/^(exec:|(portkey|langfuse|helicone):\/\/)/.test(raw))
    throw new NotCarriedOver(`the prompt ${raw} comes from a program or a service`);
  if (!raw.startsWith('file://') && !BARE_PATH.test(raw)) return [raw];
  if (!/\.(txt|md|j2|jsonl?|ya?ml|\*)$|\*$/.test(raw))
    throw new NotCarriedOver(`the prompt ${raw} is not a .txt, .md, .j2, .json, .jsonl or .yaml file`);
  return source.glob(raw, at).flatMap((file) => templatesIn(file, source));
}

function templatesIn(file: NamedPath, source: Source): string[] {
  const text = source.text(file);
  const filled = (parts: string[]) => parts.map((part) => part.trim()).filter(Boolean);
  switch (extname(file.path)) {
    case '.txt':
      return filled(text.split(/^[^\S\n]*---[^\S\n]*$/m));
    case '.jsonl':
      return filled(text.split('\n'));
    case '.md':
    case '.j2':
      return [text];
    case '.json':
      return [parseJson(text) === undefined ? text : asJson(file, source)];
    case '.yaml':
    case '.yml':
      // With a tag at the start of a line or of a value, it is YAML only once it has been rendered.
      return [/^\s*\{%|^[ -]*\w+: +\{\{/m.test(text) ? text : asJson(file, source)];
    default:
      throw new NotCarriedOver(`the prompt ${file.name} is not a text file that promptfoo reads`);
  }
}

function asJson(file: NamedPath, source: Source): string {
  const data = source.data(file);
  return JSON.stringify(dataOf(data), (_, value) =>
    typeof value === 'string' && value.startsWith('file://')
      ? source.text(source.locate(value, data))
      : value,
  );
}

/** Undefined for what is not a JSON list or object. */
export function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return Array.isArray(value) || isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
