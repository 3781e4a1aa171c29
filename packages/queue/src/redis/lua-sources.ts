import { readdirSync, readFileSync } from 'node:fs';

const SOURCES = new URL('../', import.meta.url);

/** The package's Lua files, by their path under src/. The build replaces this module with its value. */
export const LUA_SOURCES: Record<string, string> = Object.fromEntries(
  readdirSync(SOURCES, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.lua'))
    .map((path) => [path, readFileSync(new URL(path, SOURCES), 'utf8')]),
);
