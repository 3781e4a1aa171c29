import { parseDuration } from '@evalq/core';
import { absolutePath } from '@evalq/core/fields';
import { join, split } from 'shlex';
import { z } from 'zod';
import { ignoredKey, NO_GPU, unsupported } from '../schema-parts.ts';
import { DOCKER_TIMING } from './health-check.ts';

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const strings = z.array(scalar);

/** Compose takes a list of names as short for a mapping. */
const listOrMap = <Value extends z.ZodType>(value: Value) =>
  z.preprocess(
    (written) => (Array.isArray(written) ? Object.fromEntries(written.map((name) => [name, null])) : written),
    z.record(z.string(), value.nullable()),
  );

/** Compose splits a line into words, and starts no shell. */
const words = z.union([strings, z.string()]).transform((value, context) => {
  try {
    return typeof value === 'string' ? split(value) : value;
  } catch {
    context.addIssue({ code: 'custom', message: 'has a quote that is never closed' });
    return z.NEVER;
  }
});

/** Parses to milliseconds. */
const period = scalar
  .transform((value) => (/^0s?$/.test(value) ? 0 : parseDuration(value)))
  .pipe(z.number('must be a duration, such as 30s'));

/** Parses to a shell line, or null for no check. */
const test = z.union([z.string(), strings]).transform((value) => {
  if (typeof value === 'string') return value;
  const [kind, ...rest] = value;
  if (kind === 'NONE') return null;
  return kind === 'CMD' ? join(rest) : rest.join(' ');
});

const healthcheck = z.strictObject({
  test: test.optional(),
  interval: period.default(DOCKER_TIMING.interval),
  timeout: period.default(DOCKER_TIMING.timeout),
  start_period: period.default(DOCKER_TIMING.start_period),
  start_interval: ignoredKey,
  retries: z.coerce.number().int().min(0).default(DOCKER_TIMING.retries),
  disable: z.boolean().optional(),
});

const build = z.preprocess(
  (value) => (typeof value === 'string' ? { context: value } : value),
  z.strictObject({
    context: z.string().default('.'),
    dockerfile: z.string().default('Dockerfile'),
    labels: ignoredKey,
    cache_from: ignoredKey,
  }),
);

const dependency = z.strictObject({
  condition: unsupported(
    'evalq waits for a service to be ready, not for it to end',
    'service_started',
    'service_healthy',
  ),
  required: ignoredKey,
  restart: ignoredKey,
});

/** Older tasks mount Harbor's own log directories, which evalq makes inside the container. */
export const LOG_MOUNT = 'harbor-logs';

const volume = z
  .unknown()
  .refine(
    (entry) => typeof entry === 'string' && entry.startsWith(`${LOG_MOUNT}:`),
    'evalq mounts no directory of the host, and shares no volume between containers; COPY the files in a Dockerfile',
  );

const ONE_NETWORK = "a trial's containers share one network, which is theirs alone";
const NOT_PRIVILEGED = "evalq gives a container no rights beyond Docker's defaults";

/** Harbor's variables for the task's own limits are filled in as blanks. */
const ownLimit = unsupported('each container gets the limits of task.toml', '');

const service = z.strictObject({
  image: z.string().optional(),
  build: build.optional(),
  entrypoint: words.nullish(),
  command: words.nullish(),
  environment: z.union([strings, z.record(z.string(), scalar.nullable())]).nullish(),
  env_file: z.union([z.string().transform((path) => [path]), strings]).default([]),
  user: scalar.optional(),
  working_dir: absolutePath.optional(),
  hostname: z.string().optional(),
  container_name: z.string().optional(),
  depends_on: listOrMap(dependency).default({}),
  healthcheck: healthcheck.optional(),
  expose: strings.default([]),
  networks: listOrMap(z.strictObject({ aliases: strings.default([]) })).default({ default: null }),
  network_mode: unsupported(ONE_NETWORK, 'bridge'),
  volumes: z.array(volume).nullish(),
  privileged: unsupported(NOT_PRIVILEGED, false),
  cap_add: unsupported(NOT_PRIVILEGED, []),
  devices: unsupported(NOT_PRIVILEGED, []),
  security_opt: unsupported(NOT_PRIVILEGED, []),
  gpus: unsupported(NO_GPU),
  deploy: z
    .strictObject({
      resources: z.strictObject({
        limits: z.strictObject({ cpus: ownLimit, memory: ownLimit }).optional(),
        reservations: z
          .strictObject({ cpus: ignoredKey, memory: ignoredKey, devices: unsupported(NO_GPU) })
          .optional(),
      }),
    })
    .optional(),
  restart: scalar.default('no'),
  ports: ignoredKey,
  init: ignoredKey,
  tty: ignoredKey,
  stdin_open: ignoredKey,
  labels: ignoredKey,
  logging: ignoredKey,
  pull_policy: ignoredKey,
  stop_signal: ignoredKey,
  stop_grace_period: ignoredKey,
});

const network = z.strictObject({
  driver: unsupported(ONE_NETWORK, 'bridge'),
  name: ignoredKey,
  labels: ignoredKey,
});

export const composeSchema = z.strictObject({
  version: ignoredKey,
  name: ignoredKey,
  services: z
    .record(
      z.string(),
      z.preprocess((value) => value ?? {}, service),
    )
    .default({}),
  networks: z.record(z.string(), network.nullable()).nullish(),
  /** Refused where a service mounts one. */
  volumes: ignoredKey,
});

export const EMPTY_SERVICE = service.parse({});

export type ComposeService = z.infer<typeof service>;
