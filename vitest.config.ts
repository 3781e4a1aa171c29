import { configDefaults, defineConfig } from 'vitest/config';

// Tests against public reference data, which is not kept in this repository.
const dataTests = process.env.EVALQ_TEST_DATA ? [] : ['**/*.data.test.ts'];

export default defineConfig({
  test: {
    include: ['{apps,packages}/*/src/**/*.test.ts', '{bench,scripts,test}/**/*.test.ts'],
    exclude: [...configDefaults.exclude, '**/fixtures/**', ...dataTests],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
