import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { readResults } from '@evalq/collector/read-results';
import { StoredRun } from '@evalq/collector/store/stored-run';
import { messageOf, UsageError } from '@evalq/core';
import type { WhereFlags } from '../flags/types.ts';
import type { ReadResults } from '../output/reporter.ts';

/**
 * A run in this machine's data directory. One that `evalq run` made has `private/`: its Redis's files until it is
 * finished, and a claim by each process that has served it.
 */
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
    if (run.isUnfinished || (existsSync(run.directory) && !flags.redisIsFlag)) return run;
    return flags.redis === undefined && (await run.stored.outcome()) ? run : undefined;
  }

  static async unfinished(dataDir: string): Promise<LocalRun[]> {
    const runs = (await StoredRun.list(dataDir)).map(({ id }) => new LocalRun(dataDir, id));
    return runs.filter((run) => run.isUnfinished);
  }

  readonly read: ReadResults = (transcripts) => readResults(this.stored, transcripts);

  /** Its ledger is in the files of its private Redis, and nowhere else. */
  get isUnfinished(): boolean {
    return existsSync(this.redisDirectory);
  }

  /** The process that serves it now, and where its Redis listens once it does. */
  get server(): { address?: string } | undefined {
    const claim = this.claims();
    if (claim === 0 || !isAlive(Number(readlinkSync(this.claimPath(claim))))) return undefined;
    const file = `${this.claimPath(claim)}.address`;
    if (!existsSync(file)) return {};
    const address = readFileSync(file, 'utf8');
    // A socket that is gone shows that the process id has passed to another program.
    const socket = address.startsWith('/') ? address.replace(/\?.*/, '') : undefined;
    return address === '' || (socket && !existsSync(socket)) ? undefined : { address };
  }

  /**
   * Two processes on one run would each spend its cap. Claims are numbered links, so of two that find the last
   * one dead only one can make the next. Gives the function that publishes the address; `''` gives the run up.
   */
  claim(): (address: string) => void {
    const path = this.claimPath(this.claims() + 1);
    const busy = new UsageError(
      `Run ${this.id} is going in another process. \`evalq wait ${this.id}\` follows it.`,
    );
    if (this.server) throw busy;
    try {
      mkdirSync(this.directory, { recursive: true });
      symlinkSync(String(process.pid), path);
    } catch (error) {
      if (this.server) throw busy;
      throw new UsageError(
        `cannot store runs in ${this.dataDir}: ${messageOf(error)}. Give another --data-dir.`,
      );
    }
    return (address) => {
      writeFileSync(`${path}.draft`, address, { mode: 0o600 });
      renameSync(`${path}.draft`, `${path}.address`);
    };
  }

  /** For when its Redis holds no unfinished run. A run that never began leaves nothing. */
  dropRedis(): void {
    rmSync(this.stored.exists ? this.redisDirectory : this.stored.directory, {
      recursive: true,
      force: true,
    });
  }

  private claims(): number {
    const names = existsSync(this.directory) ? readdirSync(this.directory) : [];
    return names.filter((name) => /^claim-\d+$/.test(name)).length;
  }

  private claimPath(number: number): string {
    return join(this.directory, `claim-${number}`);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
