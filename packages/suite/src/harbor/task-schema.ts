import { absolutePath, environment, userName } from '@evalq/core/fields';
import { z } from 'zod';
import { headers, size } from '../schema/fields.ts';
import { ignoredKey, NO_GPU, unsupported } from './schema-parts.ts';

/** Harbor takes "600" for 600. */
const number = z.preprocess(
  (value) => (typeof value === 'string' && value.trim() ? Number(value) : value),
  z.number(),
);

const A_WEEK = 7 * 24 * 3600;

/** Parses to milliseconds. */
const seconds = number.pipe(z.number().min(0).max(A_WEEK)).transform((value) => Math.ceil(value * 1000));

const timeLimit = seconds.refine((ms) => ms > 0, 'must be above 0');

/** Parses to bytes. */
const megabytes = (least: number) => number.pipe(z.int().min(least)).transform((value) => value * 2 ** 20);

const network = {
  network_mode: z.enum(['public', 'no-network', 'allowlist']).optional(),
  allowed_hosts: ignoredKey,
};

const phase = {
  ...network,
  timeout_sec: timeLimit.optional(),
  user: z.union([userName, z.int().min(0).transform(String)]).optional(),
};

const agent = z.strictObject(phase).prefault({});

const SEPARATE = "evalq runs the tests in the agent's own container";

const verifier = z
  .strictObject({
    ...phase,
    env: environment.default({}),
    environment_mode: unsupported(SEPARATE, 'shared'),
    environment: unsupported(SEPARATE),
    restart_environment: unsupported(SEPARATE, false),
    collect: unsupported('evalq runs no hooks between the agent and the tests', []),
  })
  .prefault({});

const healthcheck = z.strictObject({
  command: z.string().min(1),
  interval_sec: seconds.default(5000),
  timeout_sec: seconds.default(30_000),
  start_period_sec: seconds.default(0),
  start_interval_sec: ignoredKey,
  retries: z.int().min(0).default(3),
});

/** Parses to the paths. `destination` and `exclude` only arrange the copies. */
const artifacts = z
  .array(
    z.preprocess(
      (entry) => (typeof entry === 'string' ? { source: entry } : entry),
      z.strictObject({
        source: z.string().min(1),
        destination: ignoredKey,
        exclude: ignoredKey,
        service: unsupported("evalq keeps a service's log, but not its files", 'main'),
      }),
    ),
  )
  .transform((entries) => entries.map(({ source }) => source))
  .default([]);

const mcpServer = z.strictObject({
  name: z.string().min(1),
  transport: z.enum(['stdio', 'sse', 'streamable-http', 'http']).default('sse'),
  url: z.string().optional(),
  command: z.string().optional(),
  args: z.array(z.string()).default([]),
  headers: headers.default({}),
});

const environmentTable = z
  .strictObject({
    ...network,
    allow_internet: z.boolean().optional(),
    docker_image: z.string().optional(),
    build_timeout_sec: ignoredKey,
    os: z
      .string()
      .regex(/^linux$/i, 'evalq runs Linux containers only')
      .optional(),
    cpus: number.pipe(z.number().min(0.01)).optional(),
    memory_mb: megabytes(6).optional(),
    memory: size(6).optional(),
    storage_mb: megabytes(1).optional(),
    storage: size(1).optional(),
    gpus: unsupported(NO_GPU, 0),
    gpu_types: ignoredKey,
    tpu: unsupported(NO_GPU),
    mcp_servers: z.array(mcpServer).default([]),
    env: environment.default({}),
    skills_dir: z.string().min(1).optional(),
    healthcheck: healthcheck.optional(),
    workdir: absolutePath.optional(),
  })
  .superRefine((table, context) => {
    for (const old of ['memory', 'storage'] as const) {
      if (table[old] && table[`${old}_mb`] && table[old] !== table[`${old}_mb`])
        context.addIssue({ code: 'custom', path: [old], message: `differs from ${old}_mb; keep one` });
    }
  })
  .prefault({});

const step = z.strictObject({
  name: z.string().regex(/^(?!\.\.?$)[^/\\\p{Cc}]+$/u, 'must be the name of a directory in steps/'),
  agent,
  verifier,
  min_reward: z.union([z.number(), z.record(z.string(), z.number())]).optional(),
  healthcheck: healthcheck.optional(),
  artifacts,
});

export const taskSchema = z.strictObject({
  version: ignoredKey,
  schema_version: ignoredKey,
  source: ignoredKey,
  task: z.looseObject({ description: z.string().optional(), keywords: ignoredKey }).optional(),
  metadata: z.record(z.string(), z.unknown()).default({}),
  agent,
  verifier,
  environment: environmentTable,
  solution: z.strictObject({ env: environment.default({}) }).prefault({}),
  artifacts,
  multi_step_reward_strategy: z.enum(['mean', 'final']).optional(),
  steps: z
    .array(step)
    .refine(
      (steps) => new Set(steps.map(({ name }) => name)).size === steps.length,
      'two steps have one name',
    )
    .default([]),
});

export type TaskConfig = z.infer<typeof taskSchema>;
export type StepConfig = z.infer<typeof step>;
export type HealthcheckConfig = z.infer<typeof healthcheck>;
