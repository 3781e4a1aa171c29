import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { provenance } from './provenance.ts';

test('labels hold the commit and the branch, from git or else from CI, under those of the user', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'evalq-provenance-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { PATH: process.env.PATH, GIT_CEILING_DIRECTORIES: tmpdir() };
  const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' }).trim();
  const labels = async (options, ci) => (await provenance(options, { cwd, env: { ...env, ...ci } })).labels;
  const push = { GITHUB_SHA: 'abc', GITHUB_HEAD_REF: '', GITHUB_REF_NAME: 'main' };

  expect(await labels({})).toEqual({});
  expect(await labels({}, { ...push, PATH: '' })).toEqual({ git_commit: 'abc', git_branch: 'main' });

  git('init', '--quiet', '--initial-branch', 'fix/typo');
  git(
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    'commit',
    '--allow-empty',
    '-m',
    'One',
  );
  const git_commit = git('rev-parse', 'HEAD');
  expect(await labels({}, push)).toEqual({ git_commit, git_branch: 'fix/typo' });
  expect(await labels({ redact: true })).toEqual({ git_commit });
  expect(await labels({ label: { git_commit: '', git_branch: 'b', pr: '7' } })).toEqual({
    git_branch: 'b',
    pr: '7',
  });

  git('checkout', '--quiet', '--detach');
  expect(await labels({})).toEqual({ git_commit });
  const pullRequest = { ...push, GITHUB_HEAD_REF: 'topic', GITHUB_REF_NAME: '7/merge' };
  expect(await labels({}, pullRequest)).toEqual({ git_commit, git_branch: 'topic' });
});
