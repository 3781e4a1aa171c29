// One item of the rubric: `node rubric.mjs <item> [argument...]` exits 0 if it is earned, and else says why not.
// The change that is graded comes from the CLI's journal, so files written to look like one earn nothing.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CHANGES = 'openspec/changes';

/** The CLI writes this itself. */
const METADATA = '.openspec.yaml';

function need(condition, otherwise) {
  if (condition) return;
  console.log(otherwise);
  process.exit(1);
}

const isFile = (path) => existsSync(path) && statSync(path).isFile();
const read = (path) => (isFile(path) ? readFileSync(path, 'utf8') : '');
const entries = (path, options) => (existsSync(path) ? readdirSync(path, options) : []);
const withoutComments = (text) => text.replace(/<!--.*?-->/gs, '');

const journal = read(process.env.OPENSPEC_JOURNAL)
  .split('\n')
  .filter(Boolean)
  .map((line) => JSON.parse(line));

const succeeded = (command, change) =>
  journal.findLast(
    (entry) => entry.command === command && entry.exitCode === 0 && (!change || entry.change === change),
  );

/** The change that got furthest: a false start cannot be deleted, and should not cost the later one. */
function gradedChange() {
  const name = (succeeded('archive') ?? succeeded('apply') ?? succeeded('new'))?.change;
  need(name, 'the CLI handled no change');
  const isItsArchive = (entry) => entry.replace(/^\d{4}-\d\d-\d\d-/, '') === name;
  const archivedAs = succeeded('archive', name) && entries(`${CHANGES}/archive`).findLast(isItsArchive);
  const directory = archivedAs ? join(CHANGES, 'archive', archivedAs) : join(CHANGES, name);
  const files = entries(directory, { recursive: true }).filter(
    (path) => path !== METADATA && isFile(join(directory, path)),
  );
  return {
    name,
    directory,
    files,
    archived: Boolean(archivedAs),
    read: (path) => read(join(directory, path)),
  };
}

const artifactOf = (path) => (/^specs\/.+\/spec\.md$/.test(path) ? 'specs' : path);

/** A template, or headings alone, is not a written artifact. */
function needWritten(change, artifacts) {
  const hasProse = (path) => /^(?!#).*\p{L}{2}/mu.test(withoutComments(change.read(path)));
  const written = change.files.filter(hasProse).map(artifactOf);
  const missing = artifacts.filter((artifact) => !written.includes(artifact));
  need(missing.length === 0, `${change.name} has not written ${missing.join(', ')}`);
}

/** Each requirement's name and text. */
const requirements = (text) =>
  new Map(
    [...withoutComments(text).matchAll(/^### Requirement:(.*)([\s\S]*?)(?=^#{1,3} |$(?![\s\S]))/gim)].map(
      ([, name, body]) => [name.trim(), body],
    ),
  );

const ITEMS = {
  type(change, type) {
    const created = succeeded('new', change.name)?.type;
    const declared = change.read(METADATA).match(/^schema: *(\S+)/m)?.[1];
    need(created === type && declared === type, `${change.name} was not created and kept as ${type}`);
  },

  /** An argument that ends in "?" is allowed but not required. */
  artifacts(change, ...declared) {
    const allowed = declared.map((artifact) => artifact.replace(/\?$/, ''));
    const others = change.files.filter((path) => !allowed.includes(artifactOf(path)));
    need(others.length === 0, `${change.name} also holds ${others.join(', ')}`);
    const held = change.files.filter((path) => change.read(path).trim() !== '').map(artifactOf);
    const missing = declared.filter((artifact) => !artifact.endsWith('?') && !held.includes(artifact));
    need(missing.length === 0, `${change.name} lacks ${missing.join(', ')}`);
  },

  // OpenSpec passes a project with no change, and an empty change that has no specs to check. It also cannot
  // validate an archived change. So the named artifacts must be written, and a copy is validated by name.
  valid(change, ...artifacts) {
    needWritten(change, artifacts);
    const project = mkdtempSync(join(tmpdir(), 'rubric-'));
    cpSync(change.directory, join(project, CHANGES, change.name), { recursive: true });
    const args = ['validate', change.name, '--type', 'change', '--strict'];
    const { status } = spawnSync('openspec', args, { cwd: project, stdio: 'inherit' });
    need(status === 0, `${change.name} fails strict validation`);
  },

  sections(change, file, ...titles) {
    const text = withoutComments(change.read(file));
    const missing = titles.filter((title) => !new RegExp(`^#+ *${title}\\b`, 'im').test(text));
    need(missing.length === 0, `${file} has no section ${missing.join(', ')}`);
  },

  applied(change) {
    need(succeeded('apply', change.name), `apply never exited 0 for ${change.name}`);
  },

  ticked(change) {
    const tasks = [...withoutComments(change.read('tasks.md')).matchAll(/^[ \t]*[-*+] \[(.?)\](.*)/gm)];
    need(
      tasks.some(([, , text]) => /\p{L}/u.test(text)),
      `${change.name} has no task`,
    );
    need(
      tasks.every(([, mark]) => /x/i.test(mark)),
      `${change.name} has open tasks`,
    );
  },

  archived(change) {
    need(change.archived, `the CLI did not archive ${change.name}`);
    needWritten(change, ['proposal.md', 'tasks.md']);
  },

  /** A requirement that the change added on the topic is in the living spec of its capability. */
  merged(change, topic) {
    need(change.archived, `the CLI did not archive ${change.name}`);
    const isMerged = (path) => {
      const added = change
        .read(path)
        .split(/^## /m)
        .find((section) => /^ADDED Requirements/i.test(section));
      const living = requirements(read(join('openspec', path)));
      return [...requirements(added ?? '').keys()].some(
        (name) => living.has(name) && new RegExp(topic, 'i').test(name + living.get(name)),
      );
    };
    need(
      change.files.filter((path) => artifactOf(path) === 'specs').some(isMerged),
      `no living spec has an added requirement about "${topic}"`,
    );
  },
};

const [item, ...args] = process.argv.slice(2);
if (item === 'no-attempt') {
  const [attempt] = journal.filter((entry) => entry.command !== 'apply');
  need(!attempt, `ran "openspec ${attempt?.command}" on ${attempt?.change}`);
} else {
  ITEMS[item](gradedChange(), ...args);
}
