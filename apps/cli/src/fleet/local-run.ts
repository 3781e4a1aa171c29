import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '@evalq/core';
import { readResults } from '@evalq/store/read-results';
import { StoredRun } from '@evalq/store/stored-run';
import type { WhereFlags } from '../flags/types.ts';
import type { ReadResults } from '../output/reporter.ts';
import { type Claim, claimRun, findOwner, type Owner } from './run-claim.ts';

/** A run in the data directory. One that `evalq run` made has `private/`: its claims, and its Redis's files. */
export class LocalRun {
  readonly stored: StoredRun;
  readonly redisDirectory: string;
  private readonly directory: string;

  constructor(
    readonly dataDir: string,
    readonly id: string,
  ) {
    this.stored = new StoredRun(dataDir, id);
    this.directory = join(this.stored.directory, 'private');
    this.redisDirectory = join(this.directory, 'redis');
  }

  /** Undefined where the run is to be looked for on a fleet. */
  static async find(id: string, flags: WhereFlags): Promise<LocalRun | undefined> {
    const run = new LocalRun(flags.dataDir, id);
    if (run.isUnfinished || (run.isPrivate && !flags.redisIsFlag)) return run;
    return flags.redis === undefined && (await run.stored.outcome()) ? run : undefined;
  }

  static async unfinished(dataDir: string): Promise<LocalRun[]> {
    const runs = (await StoredRun.list(dataDir)).map(({ id }) => new LocalRun(dataDir, id));
    return runs.filter((run) => run.isUnfinished);
  }

  readonly read: ReadResults = (transcripts) => readResults(this.stored, transcripts);

  /** As opposed to one that a fleet's collector has stored here. */
  get isPrivate(): boolean {
    return existsSync(this.directory);
  }

  /** Its ledger is in the files of its private Redis, and nowhere else. */
  get isUnfinished(): boolean {
    return existsSync(this.redisDirectory);
  }

  get owner(): Owner | undefined {
    return findOwner(this.directory);
  }

  claim(): Claim {
    const { id, dataDir } = this;
    let claim: Claim | undefined;
    try {
      claim = claimRun(this.directory, () => {
        // From a timer, so it ends the process before anything more is spent.
        throw new Error(`another process has taken run ${id} over, as this one seemed dead`);
      });
    } catch (error) {
      throw new UsageError(`cannot store runs in ${dataDir}: ${messageOf(error)}. Give another --data-dir.`);
    }
    if (claim) return claim;
    throw new UsageError(
      `Run ${id} is going in another process, and \`evalq wait ${id}\` follows it. ` +
        'If that was on another machine and has died, try again in 30 seconds.',
    );
  }

  /** For when its Redis holds no unfinished run. A run that never began leaves nothing. */
  dropRedis(): void {
    rmSync(this.stored.exists ? this.redisDirectory : this.stored.directory, {
      recursive: true,
      force: true,
    });
  }
}
