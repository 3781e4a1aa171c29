// Ends a CI log: from Vitest's JSON results, each failure in two lines, and then the counts.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';

const text = readFileSync(process.argv[2], 'utf8');
if (!text) {
  console.error('The tests did not run. The set-up says why, above.');
  process.exit(1);
}

function failuresOf({ name, status, message, assertionResults }) {
  const file = relative('.', name);
  const failed = assertionResults.filter((test) => test.status === 'failed');
  // A file that failed to load, or in a hook, has no failed test of its own.
  if (status === 'failed' && failed.length === 0) return [[file, message]];
  return failed.map(({ fullName, failureMessages }) => [`${file} > ${fullName}`, failureMessages[0]]);
}

const { numPassedTests, testResults } = JSON.parse(text);
const failures = testResults.flatMap(failuresOf);
for (const [where, why = ''] of failures)
  console.log(`FAILED ${where}\n  ${why.split('\n')[0].slice(0, 300)}`);
console.log(`${numPassedTests} passed, ${failures.length} failed`);
