import { processEngine } from '@evalq/sandbox/process';
import { open, sh } from '@evalq/sandbox/testing/harness';
import { expect } from 'vitest';
import { surveyPrograms } from '../workspace/survey-programs.ts';
import { grade, parse, verdictOf } from './grading.ts';

/** Grades a workspace in which the shell lines `setup`, and then `candidate`, have run. */
export async function gradeAfter(candidate, written, options = {}) {
  const { setup, final = '', env = {}, engine = processEngine(), image } = options;
  const sandbox = await open(engine, { image });
  const play = async (line) => expect(await sh(sandbox, line)).toMatchObject({ exitCode: 0 });
  if (setup) await play(setup);
  const missingPrograms = await surveyPrograms(parse(written), sandbox, env);
  await play(candidate);
  await sandbox.killProcesses();
  return grade(written, final, { sandbox, env, missingPrograms });
}

export const verdictAfter = async (...args) => verdictOf(await gradeAfter(...args));
