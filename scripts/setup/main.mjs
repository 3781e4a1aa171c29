// Behind every npm script: provides what the task needs, then runs it. Plain Node, as nothing is installed yet.
const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`evalq set-up: this is Node ${process.versions.node}. Install Node 20.19 or later.`);
  process.exit(2);
}

// Imported after the version check, since an older Node would fail on them with an unclear error.
const { SetupError, say } = await import('./messages.mjs');
const { TASKS } = await import('./tasks.mjs');
const { fileURLToPath } = await import('node:url');

const [task, ...args] = process.argv.slice(2);
// Root's PATH under cron or su can lack the directories of dockerd, ip and dpkg's helpers.
if (process.getuid?.() === 0) process.env.PATH += ':/usr/sbin:/sbin';

let command;
try {
  if (!Object.hasOwn(TASKS, task)) throw new SetupError(`Name a task: ${Object.keys(TASKS).join(', ')}.`);
  command = await TASKS[task](process.env, args);
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  say(error.message);
  process.exit(2);
}

if (command) {
  // In this very process, so that signals and the exit code need no relay.
  const script = new URL(`../../${command[0]}`, import.meta.url);
  process.argv = [process.execPath, fileURLToPath(script), ...command.slice(1), ...args];
  await import(script.href);
}
