// Prints one plain line from Vitest's JSON results.
import { readFileSync } from 'node:fs';

const text = readFileSync(process.argv[2], 'utf8');
if (!text) {
  console.error('The tests did not run.');
  process.exit(1);
}

const { numPassedTests, numFailedTests, testResults } = JSON.parse(text);
// A file that failed to load, or in a hook, has no failed test of its own.
const brokenFiles = testResults.filter(
  (file) => file.status === 'failed' && !file.assertionResults.some((test) => test.status === 'failed'),
);
console.log(`${numPassedTests} passed, ${numFailedTests + brokenFiles.length} failed`);
