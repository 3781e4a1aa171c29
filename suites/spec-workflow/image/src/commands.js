import { cpSync, existsSync } from 'node:fs';
import { isActive, openTasks, Refusal, requireReady, TYPES } from './change.js';
import { shipped, upstream } from './upstream.js';

export function init(args) {
  const exitCode = upstream(['init', ...args]);
  if (exitCode === 0 && existsSync('.claude/skills'))
    cpSync(shipped('skills'), '.claude/skills', { recursive: true });
  return exitCode;
}

const flags = (values, names) => names.filter((name) => values[name]).map((name) => `--${name}`);

const on = { type: 'boolean' };
const text = { type: 'string' };

/** The commands that move a change along. Each is given the change's name and its options, and gives an exit code. */
export const STEPS = {
  new: {
    usage: 'new change <name> --type feat|ci',
    // OpenSpec's own skills say --schema.
    options: { type: text, schema: text, json: on },
    run(name, { schema, type = schema, ...values }) {
      if (!TYPES.has(type))
        throw new Refusal('A change needs --type feat (behaviour) or --type ci (workflows).');
      return upstream(['new', 'change', name, '--schema', type, ...flags(values, ['json'])]);
    },
  },
  apply: {
    usage: 'apply <name>',
    options: { change: text },
    run(name) {
      requireReady(name);
      console.log(
        [`${name} may be implemented. Tick each task in tasks.md when it is done.`, ...openTasks(name)].join(
          '\n',
        ),
      );
      return 0;
    },
  },
  archive: {
    usage: 'archive <name>',
    options: { change: text, yes: { ...on, short: 'y' }, 'skip-specs': on, json: on },
    run(name, values) {
      requireReady(name);
      const open = openTasks(name);
      if (open.length > 0) throw new Refusal([`${name} still has open tasks:`, ...open].join('\n'));
      const exitCode = upstream(['archive', name, '--yes', ...flags(values, ['skip-specs', 'json'])]);
      // OpenSpec can decline to archive and still exit 0.
      return exitCode || Number(isActive(name));
    },
  },
};
