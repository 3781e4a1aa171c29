import { posix } from 'node:path';
import { staysInside } from '@evalq/core/fields';
import { nodeOf } from '../yaml/data-nodes.ts';
import { filterEntries, type MapNode } from '../yaml/node.ts';
import type { OverlayFile } from './blobs.ts';

/** Rewrites the `!file` tags of a case or a step that stand for more than text. */
export function expandFileTags(node: MapNode): { node: MapNode; overlay: OverlayFile[] } {
  return takeOverlay(expandGradeFiles(node));
}

/** An executable or binary `!file` is more than text, so it travels in the fixture's tar. */
function takeOverlay(node: MapNode): { node: MapNode; overlay: OverlayFile[] } {
  const files = node.entries.get('files');
  if (files?.value.kind !== 'map') return { node, overlay: [] };
  const overlay: OverlayFile[] = [];
  const value = filterEntries(files.value, (path, content) => {
    if (content.kind !== 'scalar' || !content.included || content.isTemplate) return true;
    const { mode, bytes } = content.included;
    const isText = (mode & 0o111) === 0 && Buffer.byteLength(content.typed) === bytes.length;
    if (isText || !staysInside(path) || /\{\{|(^|\/)\.*$/.test(path)) return true;
    overlay.push({ ...content.included, name: posix.normalize(path) });
    return false;
  });
  return { node: { ...node, entries: new Map(node.entries).set('files', { ...files, value }) }, overlay };
}

/** A binary `!file` is short for `{from}`, and an executable one for `{content, mode}`. */
function expandGradeFiles(node: MapNode): MapNode {
  const files = node.entries.get('grade_files');
  if (files?.value.kind !== 'map') return node;
  const entries = new Map(files.value.entries);
  for (const [path, { key, value }] of entries) {
    if (value.kind !== 'scalar' || !value.included) continue;
    const { path: from, mode } = value.included;
    if (value.value === null) entries.set(path, { key, value: nodeOf({ from }, value) });
    else if (mode & 0o100) {
      const expanded = nodeOf({ mode: '755' }, value) as MapNode;
      expanded.entries.set('content', { key, value });
      entries.set(path, { key, value: expanded });
    }
  }
  return {
    ...node,
    entries: new Map(node.entries).set('grade_files', { ...files, value: { ...files.value, entries } }),
  };
}
