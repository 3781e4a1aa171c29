import { buffer } from 'node:stream/consumers';
import type { SandboxFile } from './sandbox.ts';

export async function packTar(files: readonly SandboxFile[]): Promise<Buffer> {
  const { pack } = (await import('tar-stream')).default;
  const tar = pack();
  for (const { path, content, mode = 0o644 } of files) tar.entry({ name: path, mode }, content);
  tar.finalize();
  return buffer(tar);
}
