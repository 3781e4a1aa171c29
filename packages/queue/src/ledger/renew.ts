import type { Redis } from 'ioredis';
import { script } from '../script.ts';
import { SHARED } from './shared.ts';

// Extends an attempt's lease and those of its open reservations.
// Arguments: run, attempt, lease in ms, then reservations. Result: 1, or 0 if the attempt has lapsed.
const run = script<0 | 1>(`${SHARED}
local run, lease = P .. 'run:' .. ARGV[1], now + ARGV[3]
for i = 4, #ARGV do call('ZADD', P .. 'leases', 'XX', lease, ARGV[i]) end
if not holdsLease(run, ARGV[2]) then return 0 end
call('ZADD', run .. ':leases', lease, ARGV[2])
return 1
`);

export async function renew(
  redis: Redis,
  attempt: { run: string; id: string },
  reservations: Iterable<string>,
  leaseMs: number,
): Promise<boolean> {
  return (await run(redis, attempt.run, attempt.id, leaseMs, ...reservations)) === 1;
}
