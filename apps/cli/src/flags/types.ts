import type { Money, SandboxMode } from '@evalq/core';
import type { ListenAddress } from './values.ts';

// What the options of options.ts parse to. Durations are milliseconds.

export interface WhereFlags {
  redis?: string;
  /** `redis` came from the command line, and not from the environment. */
  redisIsFlag: boolean;
  dataDir: string;
  config?: string;
}

export interface SelectionFlags {
  filter?: string[];
  dataset?: string;
}

export interface TargetFlags {
  model?: string[];
  provider?: string;
  target?: string[];
  judgeModel?: string;
  judgeProvider?: string;
}

export interface ExecutionFlags {
  concurrency?: number;
  allowNetwork?: boolean;
  runtime?: string;
}

export interface TrialFlags {
  timeout?: number;
  env?: Record<string, string>;
  image?: string;
  sandbox?: SandboxMode;
  keep?: boolean;
}

export interface GateFlags {
  minPassRate?: number;
  minScore?: number;
  baseline?: string;
  baselineTarget?: string;
  maxRegressions?: number;
  tolerance?: number;
  gate?: 'strict' | 'significant';
  maxIncomplete?: number;
  advisory?: boolean;
}

export interface OutputFlags {
  out?: string;
  markdown?: string;
  junit?: string;
  html?: string;
  json?: boolean;
  quiet?: boolean;
}

/** All that shapes a new run. */
export interface RunFlags
  extends WhereFlags,
    SelectionFlags,
    TargetFlags,
    ExecutionFlags,
    TrialFlags,
    GateFlags {
  trials?: number;
  maxCost?: Money;
  deadline?: number;
  redact?: boolean;
  withMemory?: boolean;
  dryRun?: boolean;
}

export interface ServiceFlags extends WhereFlags {
  listen: ListenAddress;
}
