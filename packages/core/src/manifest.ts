import type { Api, ModelRef } from './model-ref.ts';
import type { Money } from './money.ts';
import type { Price } from './price.ts';
import type { StopReason } from './record.ts';

export const MANIFEST_SCHEMA = 1;

/** A check as a run freezes it: plain JSON. `spec` is what its kind's schema parsed. */
export interface Check {
  kind: string;
  spec: unknown;
  name?: string;
  weight: number;
  ignore_case?: boolean;
}

export interface Resources {
  memory_bytes: number;
  cpus: number;
  pids: number;
  disk_bytes: number;
}

/** A name, or a build context stored as a tar blob. Where an image is optional, none means the default one. */
export type ImageSource = string | { blob: string; dockerfile: string };

export type Mode = 'chat' | 'coder';

export type PassPolicy = 'all' | 'any' | 'majority';

export type HistoryEntry =
  | { user: string }
  | { assistant: string }
  | { tool: string; args: Record<string, unknown>; result: string; exit_code?: number };

export interface CannedTool {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  result: string;
}

export interface PolicyRule {
  pattern: string;
  action: 'allow' | 'deny' | 'ask';
}

export interface Solution {
  steps: { tool: string; args: Record<string, unknown> }[];
  answer: string;
}

/** A case as a run freezes it: defaults and flags applied, dataset row filled in, directories as blob hashes. */
export interface Case {
  suite: string;
  id: string;
  /** Of the definition alone: flags, trial counts, tags and description do not change it. */
  fingerprint: string;
  description?: string;
  tags: string[];
  mode: Mode;
  /** The user's turns. */
  prompt: string[];
  history?: HistoryEntry[];
  tools?: CannedTool[];
  system?: string | { files: string[] };
  image?: ImageSource;
  fixture?: string;
  files?: Record<string, string>;
  setup?: string[];
  setup_timeout_ms: number;
  env?: Record<string, string>;
  timeout_ms: number;
  max_turns: number;
  max_output_tokens: number;
  trials: number;
  pass_policy: PassPolicy;
  policy?: PolicyRule[];
  allow_commands?: string[];
  resources?: Partial<Resources>;
  network: 'none' | 'setup' | 'open';
  grade_files?: Record<string, string>;
  solution?: Solution;
  skip?: string;
  checks: Check[];
}

export interface Agent {
  command: Partial<Record<Mode, string[]>>;
  home_files: Record<string, string>;
  record_env: string;
  /** The variable that names a read-only file with the case's `policy`. Without it, a policy is refused. */
  policy_env?: string;
  /** The wire formats that the program speaks, where a preset knows them. */
  apis?: Api[];
  /** The blob of its `memory:` directory; frozen only under `--with-memory`. */
  memory?: string;
}

interface TargetBase {
  name: string;
  system?: string;
  temperature?: number;
  max_output_tokens?: number;
  params?: Record<string, unknown>;
  env?: Record<string, string>;
  /** Wins over the case's. */
  image?: ImageSource;
}

export type Target = TargetBase &
  (
    | { kind: 'model'; model: ModelRef }
    | { kind: 'agent'; model?: ModelRef; agent: Agent }
    | { kind: 'solution' | 'nothing'; model?: undefined }
  );

export interface GateSettings {
  advisory?: boolean;
  min_pass_rate?: number;
  min_score?: number;
  baseline_target?: string;
  max_regressions?: number;
  tolerance?: number;
  mode?: 'strict' | 'significant';
  max_incomplete?: number;
}

export type SandboxMode = 'auto' | 'docker' | 'process';

/** All of a run but its cases: what a worker holds while it serves the run. */
export interface RunSpec {
  schema: typeof MANIFEST_SCHEMA;
  run_id: string;
  created_at: string;
  suites: string[];
  targets: Target[];
  /** Without one, each target's own model judges it. */
  judge?: ModelRef;
  /** By `provider/model`; a model with no known price is absent. */
  prices: Record<string, Price>;
  max_cost: Money | null;
  deadline_ms?: number;
  sandbox: SandboxMode;
  keep: boolean;
  redact: boolean;
  sentinels: string[];
  with_memory: boolean;
  /** The suites' `gate:` with the submitter's flags over it. */
  gate: GateSettings;
  /** The hash of every blob that the run uses. */
  blobs: string[];
  /** The blob of the report that `--baseline` named, so that `wait` and `resume` keep the same gate. */
  baseline?: string;
  /** The most trials at once, over the whole fleet. */
  concurrency?: number;
  schedule?: string;
}

export interface Manifest extends RunSpec {
  cases: Case[];
}

/** How a run ended, and what the ledger held then. */
export interface RunOutcome {
  schema: 1;
  generation: number;
  finished_at: string;
  /** `resume` may have raised it above the manifest's. */
  max_cost: Money | null;
  /** Everything: abandoned attempts and unconfirmed requests too. */
  spent: Money;
  unconfirmed: Money;
  /** By how much bills exceeded their reservations. */
  overrun: Money;
  stop_reason?: StopReason;
  /** Why a model was given up on, by `provider/model`. */
  halted: Record<string, string>;
}

export function caseKey({ suite, id }: Pick<Case, 'suite' | 'id'>): string {
  return `${suite}/${id}`;
}

/** The model that grades a target's judge checks. `solution` and `nothing` cost nothing, so they have none. */
export function judgeFor(spec: Pick<RunSpec, 'judge'>, target: Target): ModelRef | undefined {
  if (target.kind === 'solution' || target.kind === 'nothing') return undefined;
  return spec.judge ?? target.model;
}

export function imageFor(testCase: Pick<Case, 'image'>, target: Target): ImageSource | undefined {
  return target.image ?? testCase.image;
}
