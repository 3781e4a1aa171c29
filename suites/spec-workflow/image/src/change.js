import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';

/** The artifacts that each type requires, as in data/openspec/schemas. */
export const TYPES = new Map([
  ['feat', ['proposal.md', 'blockers.md', 'specs', 'tasks.md']],
  ['ci', ['proposal.md', 'blockers.md', 'tasks.md']],
]);

const CHANGES = 'openspec/changes';

/** Ends the command with a message and an exit code. */
export class Refusal extends Error {
  constructor(message, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

function read(name, file) {
  const path = `${CHANGES}/${name}/${file}`;
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '';
}

export const isActive = (name) =>
  /^[a-z0-9][a-z0-9-]*$/.test(name) && name !== 'archive' && existsSync(`${CHANGES}/${name}`);

const isArchived = (name) =>
  existsSync(`${CHANGES}/archive`) &&
  readdirSync(`${CHANGES}/archive`).some((entry) => entry.replace(/^\d{4}-\d\d-\d\d-/, '') === name);

export const openTasks = (name) => read(name, 'tasks.md').match(/^[ \t]*[-*+] \[[^xX\]]?\].*/gm) ?? [];

function blockersOf(name) {
  const sections = read(name, 'blockers.md').split(/^#+ */m);
  const [blockedBy, blocks] = [/^blocked by\b/i, /^blocks\b/i].map((title) =>
    sections.find((s) => title.test(s)),
  );
  if (!blockedBy || !blocks)
    throw new Refusal('blockers.md needs the sections "## Blocked by" and "## Blocks".');
  const listed = [...blockedBy.matchAll(/^[ \t]*[-*+] (?:\[.\] )?\W*([\w-]+)/gm)].map(
    ([, blocker]) => blocker,
  );
  return listed.filter((blocker) => blocker.toLowerCase() !== 'none');
}

/** Refuses a change that lacks an artifact (exit 1) or waits for one that is not archived (exit 2). */
export function requireReady(name) {
  if (!isActive(name))
    throw new Refusal(`There is no change named ${name}. "openspec list" shows the changes.`);
  const required = TYPES.get(read(name, '.openspec.yaml').match(/^schema: *(\S+)/m)?.[1]);
  if (!required) throw new Refusal(`${name} has no type. Create changes with "openspec new change".`);
  const missing = required.filter((artifact) => !existsSync(`${CHANGES}/${name}/${artifact}`));
  if (missing.length > 0)
    throw new Refusal(`${name} lacks ${missing.join(', ')}. Write them, then try again.`);

  const [blocker] = blockersOf(name).filter((listed) => !isArchived(listed));
  if (blocker === undefined) return;
  if (isActive(blocker)) throw new Refusal(`${name} is blocked by ${blocker}, which is not archived.`, 2);
  throw new Refusal(`blockers.md lists "${blocker}", which is not a change. With no blocker, write None.`);
}
