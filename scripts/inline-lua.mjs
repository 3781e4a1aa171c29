import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** An esbuild plugin that puts the queue's Lua files into the bundle, in place of the module that reads them. */
export const inlineLua = {
  name: 'inline-lua',
  setup(build) {
    build.onLoad({ filter: /queue\/src\/redis\/lua-sources\.ts$/ }, ({ path }) => {
      const directory = join(path, '../..');
      const sources = readdirSync(directory, { recursive: true })
        .filter((file) => file.endsWith('.lua'))
        .map((file) => [file, readFileSync(join(directory, file), 'utf8')]);
      return { contents: `export const LUA_SOURCES = ${JSON.stringify(Object.fromEntries(sources))};` };
    });
  },
};
