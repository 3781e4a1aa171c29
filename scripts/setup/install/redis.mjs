import { SetupError } from '../messages.mjs';
import { findProgram } from '../programs.mjs';
import { canInstall, install } from './apt.mjs';

export async function ensureRedis() {
  if (findProgram('redis-server', 'valkey-server')) return;
  if (canInstall()) return install(['redis-server']);
  throw new SetupError(
    [
      'Neither redis-server nor valkey-server is on PATH. Install one; it need not be running:',
      '  Debian, Ubuntu  sudo apt-get install redis-server',
      '  Fedora          sudo dnf install valkey',
      '  macOS           brew install redis',
    ].join('\n'),
  );
}
