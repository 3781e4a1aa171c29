import { basename, dirname } from 'node:path';
import { type Case, caseKey } from '@evalq/core';
import type { Problems } from '../problems.ts';
import type { NamedPath } from '../read-file.ts';
import { loadTask } from './load-task.ts';
import { Task, type TaskContext } from './task.ts';

interface TaskSet {
  name: string;
  path: string;
  cases: Case[];
}

const toName = (path: string) => basename(path).replace(/[^\p{L}\p{M}\p{N}_.-]/gu, '-') || 'tasks';

/**
 * A suite for each directory that holds tasks, so that a task has one key whether it is named alone or with the
 * others. `refusals` gets the reasons why a case cannot run, by its key.
 */
export async function loadTasks(
  directories: readonly NamedPath[],
  context: TaskContext,
  problems: Problems,
): Promise<{ suites: TaskSet[]; refusals: Map<string, string[]> }> {
  const suites = new Map<string, TaskSet>();
  const refusals = new Map<string, string[]>();
  const keys = new Map<string, string>();
  for (const { path, name } of directories) {
    const names = { suite: toName(dirname(path)), id: toName(path) };
    const key = caseKey(names);
    if (keys.has(key)) problems.add({ file: name }, `${keys.get(key)} is the case ${key} too; rename one`);
    keys.set(key, name);

    const suite = suites.get(names.suite) ?? { name: names.suite, path: dirname(name), cases: [] };
    suites.set(suite.name, suite);
    const task = new Task(path, context);
    suite.cases.push(await loadTask(task, names));
    for (const warning of task.warnings) problems.warnings.add({ file: name }, warning);
    if (task.refusals.size > 0) refusals.set(key, [...task.refusals]);
  }
  return { suites: [...suites.values()], refusals };
}
