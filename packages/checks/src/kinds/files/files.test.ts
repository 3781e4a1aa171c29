import { describe, expect, it } from 'vitest';
import { verdict } from '../../testing/grading.ts';
import { gradeAfter, verdictAfter } from '../../testing/workspaces.ts';

const TREE = `mkdir -p src/deep 'app/(auth)' .hidden empty
touch README.md src/deep/a.ts 'app/(auth)/page.tsx' 'app/[id].tsx' .hidden/b.bak "$(printf 'x\\ny.log')"
ln -s README.md alias.txt; ln -s nowhere broken.lnk; touch ~/secret; ln -s ~/secret out.lnk`;

describe('file_exists and file_absent', () => {
  async function both(cases) {
    const checks = cases.flatMap(([glob, , more]) => [
      { file_exists: glob, ...more },
      { file_absent: glob, ...more },
    ]);
    const { checks: results } = await gradeAfter(TREE, checks);
    return cases.map(([glob], index) => [glob, results[2 * index].passed, results[2 * index + 1].passed]);
  }

  it('disagree on every path and glob', async () => {
    const cases = [
      ['README.md', true],
      ['./src/../README.md', true],
      ['empty/', true],
      ['alias.txt', true],
      ['*.txt', true],
      ['src/**/*.ts', true],
      ['**/*.bak', true],
      ['*.log', true],
      ['{README,LICENSE}.md', true],
      ['app/(auth)/*.tsx', true],
      ['app/[id].tsx', true],
      ['readme.MD', true, { ignore_case: true }],
      ['*.MD', false],
      ['*.ts', false],
      ['src/*.ts', false],
      ['!README.md', false],
      ['empty/*', false],
      ['README.md/a', false],
    ];
    expect(await both(cases)).toEqual(cases.map(([glob, exists]) => [glob, exists, !exists]));
  });

  it('both fail on a link that leads nowhere, or out of the workspace', async () => {
    const globs = ['broken.lnk', 'out.lnk', '*.lnk'];
    expect(await both(globs.map((glob) => [glob]))).toEqual(globs.map((glob) => [glob, false, false]));
  });
});

describe('file_contains and file_regex', () => {
  it.each([
    ['echo Hello > a', { file_contains: { path: 'a', text: 'ell' } }, 'pass'],
    ['echo Hello > a', { file_contains: { path: 'a', text: 'hello' } }, 'fail'],
    ['echo Hello > a', { file_contains: { path: 'a', text: 'hello' }, ignore_case: true }, 'pass'],
    ["printf '\\377\\000Hello' > a", { file_contains: { path: 'a', text: 'Hello' } }, 'pass'],
    ['echo v1 > b; ln -s b a', { file_regex: { path: 'a', text: '(?m)^v\\d$' } }, 'pass'],
    ["printf 'v1\\r\\nend\\r\\n' > a", { file_regex: { path: 'a', text: '(?m)^v\\d$' } }, 'pass'],
    ["printf 'v1\\r\\nend\\r\\n' > a", { file_contains: { path: 'a', text: 'v1\nend' } }, 'pass'],
    ['echo V1 > a', { file_regex: { path: 'a', text: 'v\\d' } }, 'fail'],
    ['echo V1 > a', { file_regex: { path: 'a', text: 'v\\d' }, ignore_case: true }, 'pass'],
    ["printf '\\357\\273\\277v1' > a", { file_regex: { path: 'a', text: '\\Av1\\z' } }, 'pass'],
  ])('after `%s`, %j: %s', async (candidate, check, expected) => {
    expect(await verdictAfter(candidate, check)).toBe(expected);
  });

  it.each([
    ['true', 'does not exist'],
    ['mkdir a', 'not a regular file'],
    ['mkfifo a', 'not a regular file'],
    ['echo x > ~/b; ln -s ~/b a', 'leads out of the workspace'],
    ['head -c 16777217 /dev/zero > a', 'over 16 MiB'],
  ])('fail after `%s`, even for a pattern that matches anything', async (candidate, why) => {
    const { status, checks } = await gradeAfter(candidate, { file_regex: { path: 'a', text: '.*' } });
    expect([status, checks[0].detail]).toEqual(['fail', expect.stringContaining(why)]);
  });
});

it('does not call a file absent where there is no sandbox', async () => {
  await expect(verdict({ file_absent: 'a' })).rejects.toMatchObject({ source: 'harness' });
});
