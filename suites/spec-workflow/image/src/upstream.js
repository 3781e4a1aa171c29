import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const shipped = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Runs the real OpenSpec, offline and with our types as its schemas, and gives its exit code. */
export function upstream(args) {
  const env = {
    ...process.env,
    XDG_DATA_HOME: shipped('data'),
    OPENSPEC_TELEMETRY: '0',
    OPENSPEC_NO_UPDATE_CHECK: '1',
    NO_COLOR: '1',
  };
  const program = shipped('node_modules/@fission-ai/openspec/bin/openspec.js');
  return spawnSync(process.execPath, [program, ...args], { env, stdio: 'inherit' }).status ?? 1;
}
