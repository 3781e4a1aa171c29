import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parseSync, Visitor } from 'oxc-parser';

/** An esbuild plugin that leaves out large parts of libraries which every run would load and none uses. */
export const trimLibraries = {
  name: 'trim-libraries',
  setup(build) {
    // BullMQ's ES modules can be dropped one by one, as its PostgreSQL back end is. Its default build cannot.
    build.onResolve({ filter: /^bullmq$/ }, ({ importer }) => ({
      path: createRequire(importer).resolve('bullmq/dist/esm/index.js'),
    }));
    build.onResolve({ filter: /^\.\/postgres$/ }, ({ resolveDir }) => ({
      path: join(resolveDir, 'postgres/index.js'),
      sideEffects: false,
    }));
    build.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/**
 * An esbuild plugin that writes `{ ...a, b }` as `{ ...null, ...a, b }`, which has the same value. For the first,
 * the V8 of Node 20 makes a new hidden class each time, which slows all code that reads such objects.
 */
export const shareHiddenClasses = {
  name: 'share-hidden-classes',
  setup(build) {
    build.onLoad({ filter: /\/src\/.*\.ts$/ }, async ({ path }) => {
      let contents = await readFile(path, 'utf8');
      if (!/\{\s*\.\.\./.test(contents)) return undefined;
      const starts = [];
      new Visitor({
        ObjectExpression({ properties: [first, second] }) {
          if (second && first.type === 'SpreadElement') starts.push(first.start);
        },
      }).visit(parseSync(path, contents).program);
      for (const start of starts.sort((a, b) => b - a))
        contents = `${contents.slice(0, start)}...null, ${contents.slice(start)}`;
      return { contents, loader: 'ts' };
    });
  },
};
