import type { RunOptions, WhereOptions } from '@evalq/runner/options';
import type { ListenAddress } from './values.ts';

// The flags that only the command has. The rest parse to the runner's options.

export interface OutputFlags {
  out?: string;
  markdown?: string;
  junit?: string;
  html?: string;
  json?: boolean;
  quiet?: boolean;
}

export interface RunFlags extends RunOptions {
  dryRun?: boolean;
}

export interface ServiceFlags extends WhereOptions {
  listen: ListenAddress;
}

export interface DoctorFlags extends RunFlags {
  ping?: boolean;
}
