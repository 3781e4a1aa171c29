import { packTar } from '../files/tar.ts';
import type { Supervisor } from '../guest/supervisor.ts';
import { PATHS } from '../policy/layout.ts';
import { withTimeout } from './api/client.ts';
import type { Attached } from './containers/containers.ts';

const COPY = '/var/evalq-kept';
const COPY_MS = 120_000;

/** The workspace is in memory and ends with the container, so it is first copied to the container's own disk. */
export async function copyWorkspace(supervisor: Supervisor): Promise<void> {
  await supervisor.killAll();
  await supervisor.call({ as: 'root', argv: ['mkdir', '-p', '-m', '777', COPY] });
  await supervisor.call({ as: 'user', argv: ['cp', '-a', PATHS.workspace, COPY] });
}

/** Once the container has stopped, and the mount is gone, puts the copy where `docker cp` will look for it. */
export async function restoreWorkspace({ container }: Attached): Promise<void> {
  // A file in its place clears what the image had there, some of which the trial may have deleted.
  await withTimeout(
    container.putArchive(await packTar([{ path: PATHS.workspace.slice(1), content: '' }]), { path: '/' }),
  );
  const copy = await withTimeout(container.getArchive({ path: COPY + PATHS.workspace }));
  await withTimeout(container.putArchive(copy, { path: '/' }), COPY_MS);
}
