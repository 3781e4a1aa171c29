// Module hooks for TypeScript graders. evalq has removed their types, so what is left is to find and load them.
import { existsSync, readFileSync } from 'node:fs';

const TYPESCRIPT = /\.m?ts$/;

/** @type {import('node:module').ResolveHook} */
export function resolve(specifier, context, next) {
  const { parentURL = '' } = context;
  if (!specifier.startsWith('.') || !TYPESCRIPT.test(parentURL)) return next(specifier, context);
  if (specifier.endsWith('.json')) {
    // TypeScript lets an import leave `with { type: 'json' }` out.
    const url = new URL(specifier, parentURL).href;
    return { url, format: 'json', importAttributes: { type: 'json' }, shortCircuit: true };
  }
  const spellings = [
    specifier.replace(/\.(m?)js$/, '.$1ts'),
    ...['.ts', '.js', '/index.ts', '/index.js'].map((ending) => specifier + ending),
  ];
  const found = spellings.find((path) => /\.m?[jt]s$/.test(path) && existsSync(new URL(path, parentURL)));
  return next(found ?? specifier, context);
}

/** @type {import('node:module').LoadHook} */
export function load(url, context, next) {
  if (TYPESCRIPT.test(url))
    return { format: 'module', source: readFileSync(new URL(url)), shortCircuit: true };
  return next(url, context);
}
