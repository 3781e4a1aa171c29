import { expect, test, vi } from 'vitest';
import { printLine, say } from './terminal.ts';

test.each([
  ['stderr', say],
  ['stdout', printLine],
])("a line on %s cannot command a CI job's log", (stream, write) => {
  const spy = vi.spyOn(process[stream], 'write').mockReturnValue(true);
  write('a ##[error]b ##vso[task.complete] ##teamcity[buildStatus] \x1b[2J');
  const [[written]] = spy.mock.calls;
  spy.mockRestore();
  expect(written).toContain('a ##\\[error]b ##vso\\[task.complete] ##teamcity\\[buildStatus] \\u001b[2J\n');
});
