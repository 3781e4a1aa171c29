import { availableParallelism } from 'node:os';
import { configDefaults, defineConfig } from 'vitest/config';

// Tests against public reference data, which is not kept in this repository.
const dataTests = process.env.EVALQ_TEST_DATA ? [] : ['**/*.data.test.ts'];

export default defineConfig({
  test: {
    include: ['{apps,packages}/*/src/**/*.test.ts', '{bench,scripts,test}/**/*.test.ts'],
    exclude: [...configDefaults.exclude, '**/fixtures/**', ...dataTests],
    // Most of the slow tests wait for other processes, so even two cores have room for three files at once.
    maxWorkers: Math.max(3, Math.floor(availableParallelism() / 2)),
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
