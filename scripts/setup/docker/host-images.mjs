// Images made from this machine's own packages and programs, for an engine that has no registry.
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { distribution, install, installMissing } from '../install/apt.mjs';
import { findProgram, run, tryRun } from '../programs.mjs';

const PATH = 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Only the distribution's own apt sources; a third party's source could not be verified inside a new system. */
const APT_SOURCES = ['sources.list', 'sources.list.d/debian.sources', 'sources.list.d/ubuntu.sources'];

export async function baseFromHost(name, env) {
  await installMissing({ mmdebstrap: 'mmdebstrap' });
  // The distribution's own node is spread over many packages, and must be installed rather than copied.
  const nodeIsPackaged = libraries(process.execPath).some((path) => path.includes('libnode'));
  const packages = ['git', 'python3', 'ca-certificates', 'libatomic1', ...(nodeIsPackaged ? ['nodejs'] : [])];
  importImage(name, env, (files, tar) => {
    run([
      'mmdebstrap',
      '--variant=apt',
      `--include=${packages.join(',')}`,
      distribution().codename,
      tar,
      ...APT_SOURCES.map((file) => join('/etc/apt', file)).filter(existsSync),
    ]);
    if (!nodeIsPackaged) addNode(files);
  });
}

export async function busyboxFromHost(name, env) {
  await installStaticBusybox();
  importImage(name, env, addBusybox);
}

export async function redisFromHost(name, env) {
  await installStaticBusybox();
  const flavour = findProgram('redis-server') ? 'redis' : 'valkey';
  importImage(name, env, (files) => {
    addBusybox(files);
    for (const part of ['server', 'cli']) {
      const program = findProgram(`${flavour}-${part}`);
      copy(program, join(files, `bin/redis-${part}`));
      for (const library of libraries(program)) copy(library, join(files, library));
    }
  });
}

/** `fill` puts files in a directory; they are added to the tar, which it may also have begun. */
function importImage(name, env, fill) {
  const scratch = mkdtempSync(join(tmpdir(), 'evalq-image-'));
  const [files, tar] = [join(scratch, 'files'), join(scratch, 'image.tar')];
  const umask = process.umask(0o022);
  try {
    chmodSync(scratch, 0o755);
    mkdirSync(files);
    fill(files, tar);
    appendToTar(tar, files);
    run(['docker', 'import', '--change', PATH, tar, name], { env });
  } finally {
    process.umask(umask);
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Docker refuses a tar that names a path twice, a directory included. */
function appendToTar(tar, files) {
  const present = new Set(existsSync(tar) ? run(['tar', '--list', '--file', tar]).split(/\/?\n/) : []);
  const paths = readdirSync(files, { recursive: true }).map((path) => `./${path}`);
  const input = paths.filter((path) => !present.has(path)).join('\n');
  const flags = ['--owner=0', '--group=0', '--no-recursion', '--directory', files, '--files-from=-'];
  run(['tar', '--append', '--file', tar, ...flags], { input });
}

function addNode(files) {
  copy(process.execPath, join(files, 'usr/local/bin/node'));
  const npm = join(process.execPath, '../../lib/node_modules/npm');
  if (!existsSync(npm)) return;
  copy(npm, join(files, 'usr/local/lib/node_modules/npm'));
  for (const name of ['npm', 'npx'])
    symlinkSync(`../lib/node_modules/npm/bin/${name}-cli.js`, join(files, 'usr/local/bin', name));
}

async function installStaticBusybox() {
  const busybox = findProgram('busybox');
  if (!busybox || libraries(busybox).length > 0) await install(['busybox-static']);
}

function addBusybox(files) {
  const busybox = findProgram('busybox');
  copy(busybox, join(files, 'bin/busybox'));
  for (const applet of run([busybox, '--list']).split('\n'))
    if (applet !== basename(busybox)) symlinkSync('busybox', join(files, 'bin', applet));
  for (const directory of ['etc', 'root', 'tmp']) mkdirSync(join(files, directory));
  chmodSync(join(files, 'tmp'), 0o1777);
  writeFileSync(join(files, 'etc/passwd'), 'root:x:0:0:root:/root:/bin/sh\n');
  writeFileSync(join(files, 'etc/group'), 'root:x:0:\n');
}

const libraries = (program) => tryRun(['ldd', program])?.match(/\/\S+(?= \(0x)/g) ?? [];

const copy = (from, to) => cpSync(realpathSync(from), to, { recursive: true, verbatimSymlinks: true });
