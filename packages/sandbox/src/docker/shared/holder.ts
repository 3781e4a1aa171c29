import type { HostConfig } from 'dockerode';
import { rootShell } from '../containers/container-options.ts';
import type { Attached, Containers } from '../containers/containers.ts';
import type { FoundImage } from '../images/find-image.ts';

/** Starts a shell that only waits. It ends with its stdin, and so with its worker. `image` is any that has a shell. */
export function startHolder(
  containers: Containers,
  role: string,
  image: FoundImage,
  Labels: Record<string, string>,
  hostConfig: HostConfig = {},
): Promise<Attached> {
  return containers.start(role, {
    ...rootShell(image),
    WorkingDir: '/',
    Labels,
    NetworkDisabled: true,
    HostConfig: { NetworkMode: 'none', ...hostConfig },
  });
}
