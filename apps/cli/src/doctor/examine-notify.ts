import type { Project } from '@evalq/runner/project';
import { type Finding, finding } from './finding.ts';

/** Looks at the webhooks' variables, and sends nothing. */
export function examineNotify({ webhooks }: Project, problems: readonly string[]): Finding[] {
  return problems.length > 0
    ? problems.map((problem) => finding('warn', 'notify', problem))
    : webhooks.map(({ url_env, format, when }) =>
        finding('ok', 'notify', `${url_env} is set: ${format}, ${when}`),
      );
}
