import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { type Case, type ImageSource, UsageError } from '@evalq/core';
import { LOG_DIRECTORIES } from '../load-work.ts';
import type { Task } from '../task.ts';
import type { TaskConfig } from '../task-schema.ts';
import { resolveVariables } from '../variables.ts';
import { EMPTY_SERVICE } from './compose-schema.ts';
import { dockerfileReadiness, type Readiness, readiness, taskReadiness } from './health-check.ts';
import { COMPOSE_FILE, type Container, inEnvironment, OWN_IMAGE, readCompose } from './read-compose.ts';

const MAIN = 'main';
const OWN_BUILD = { context: '.', dockerfile: 'Dockerfile' };

type Containers = Pick<
  Case,
  'image' | 'fixture' | 'env' | 'user' | 'workdir' | 'entrypoint' | 'ready' | 'services'
>;

/** The agent's container and its side-cars, from task.toml, the Dockerfile and the Compose file. */
export async function loadContainers(
  task: Task,
  { environment }: TaskConfig,
): Promise<Containers | undefined> {
  const env = resolveVariables(task, 'environment.env', environment.env);
  const containers = readCompose(task, env);
  if (!containers) return undefined;
  const { [MAIN]: main = { ...EMPTY_SERVICE, env: {} }, ...sidecars } = containers;
  refuseSeparation(task, { [MAIN]: main, ...sidecars });

  const named = main.image === OWN_IMAGE ? undefined : main.image;
  const isBuilt = main.build !== undefined || task.has('environment/Dockerfile');
  const prebuilt = isBuilt ? environment.docker_image : (named ?? environment.docker_image);
  if (!prebuilt && !isBuilt)
    throw new UsageError('there is no environment/Dockerfile, and task.toml has no environment.docker_image');
  const own = prebuilt ? { image: prebuilt } : await packBuild(task, main.build ?? OWN_BUILD);
  const health = healthOf(main, own);
  const user = main.user?.split(':')[0] ?? 'image';

  const services: Case['services'] = {};
  for (const [name, sidecar] of inStartOrder(task, sidecars)) {
    const built = await task.attempt(() => imageOf(task, name, sidecar, own));
    if (built) services[name] = toService(name, sidecar, built);
  }
  refuseUnknownHealth(task, containers, services);
  if (Object.values(containers).some(({ restart }) => !['no', 'false'].includes(restart)))
    task.warnings.add(`${COMPOSE_FILE} has restart, and evalq does not restart a service that ends`);
  return {
    image: own.image,
    fixture: isBuilt || task.has(COMPOSE_FILE) ? undefined : await looseFiles(task),
    env: { ...main.env, ...env },
    user,
    workdir: environment.workdir ?? main.working_dir ?? 'image',
    entrypoint: {
      argv: main.entrypoint ?? undefined,
      user,
      directories: LOG_DIRECTORIES,
      command: isIdle(main.command) ? undefined : main.command,
    },
    ready: [...(health ? [health] : []), ...taskReadiness(environment.healthcheck)],
    services,
  };
}

interface Image {
  image: ImageSource;
  health?: Readiness;
}

async function packBuild(task: Task, build: typeof OWN_BUILD): Promise<Image> {
  const context = inEnvironment(build.context);
  task.locate(context);
  const dockerfile = task.locate(
    posix.isAbsolute(build.dockerfile) ? build.dockerfile : posix.join(context, build.dockerfile),
  );
  return {
    image: await task.context.store.image(task.root, { build: { context, dockerfile: build.dockerfile } }),
    health: dockerfileReadiness(readFileSync(dockerfile, 'utf8').replaceAll('\r', '')),
  };
}

async function imageOf(task: Task, name: string, { build, image }: Container, own: Image): Promise<Image> {
  if (build) return packBuild(task, build);
  if (!image) throw new UsageError(`${COMPOSE_FILE}: services.${name}: needs an image or a build`);
  return image === OWN_IMAGE ? own : { image };
}

/** Beside a prebuilt image, the files of environment/ are copied into the working directory. */
async function looseFiles(task: Task): Promise<string | undefined> {
  if (!task.isDirectory('environment') || readdirSync(task.locate('environment')).length === 0)
    return undefined;
  return task.context.store.directory(task.root, 'environment');
}

/** Without a command, evalq gives the entrypoint one of its own, and so learns when it has finished. */
function isIdle(command: Container['command']): command is null | undefined {
  return !command || /^((ba)?sh -c )?(sleep infinity|tail -f \/dev\/null|)$/.test(command.join(' '));
}

function healthOf({ healthcheck }: Container, { health }: Image): Readiness | undefined {
  if (!healthcheck) return health;
  const run = healthcheck.test === undefined ? health?.run : healthcheck.test;
  return run && !healthcheck.disable ? readiness(run, healthcheck) : undefined;
}

function toService(name: string, container: Container, image: Image): NonNullable<Case['services']>[string] {
  const { hostname, container_name, networks } = container;
  const aliases = [hostname, container_name, ...Object.values(networks).flatMap((joined) => joined?.aliases)];
  const health = healthOf(container, image);
  return {
    image: image.image,
    entrypoint: container.entrypoint ?? undefined,
    command: container.command ?? undefined,
    env: container.env,
    user: container.user,
    workdir: container.working_dir,
    aliases: [...new Set(aliases)].filter((alias): alias is string => Boolean(alias) && alias !== name),
    depends_on: Object.keys(container.depends_on),
    ready: health?.run,
    ready_timeout_ms: health?.timeout_ms,
  };
}

/** The HEALTHCHECK of a prebuilt image is not known until a worker has it. */
function refuseUnknownHealth(
  task: Task,
  containers: Record<string, Container>,
  services: NonNullable<Case['services']>,
): void {
  for (const [name, dependency] of Object.values(containers).flatMap(({ depends_on }) =>
    Object.entries(depends_on),
  )) {
    if (dependency?.condition === 'service_healthy' && services[name] && !services[name].ready)
      task.refuse(
        `${COMPOSE_FILE}: services.${name}.healthcheck`,
        "another service waits for it, and evalq cannot read a prebuilt image's own; write it here",
      );
  }
}

/** Each after those that it depends on. */
function inStartOrder(task: Task, sidecars: Record<string, Container>): Map<string, Container> {
  const ordered = new Map<string, Container>();
  const waiting = new Map(Object.entries(sidecars));
  const missing = ({ depends_on }: Container) => Object.keys(depends_on).find((name) => !ordered.has(name));
  for (let before = -1; ordered.size > before; ) {
    before = ordered.size;
    for (const [name, sidecar] of waiting) {
      if (missing(sidecar) === undefined && waiting.delete(name)) ordered.set(name, sidecar);
    }
  }
  for (const [name, sidecar] of waiting)
    task.refuse(`${COMPOSE_FILE}: services.${name}.depends_on`, `${missing(sidecar)} cannot start before it`);
  return ordered;
}

/** A trial's containers share one loopback, so none can be hidden from another, or have a port of its own. */
function refuseSeparation(task: Task, containers: Record<string, Container>): void {
  const ports = new Map<string, string>();
  const joined = Object.values(containers).map(({ networks }) => Object.keys(networks));
  for (const [name, { networks, expose, hostname, volumes }] of Object.entries(containers)) {
    const refuse = (key: string, reason: string) =>
      task.refuse(`${COMPOSE_FILE}: services.${name}.${key}`, reason);
    if (joined.some((others) => !others.some((network) => Object.hasOwn(networks, network))))
      refuse('networks', "evalq cannot keep a trial's containers apart");
    if (name !== MAIN && volumes?.length) refuse('volumes', 'a service cannot write to the logs of main');
    if (name === MAIN && (hostname || Object.values(networks).some((own) => own?.aliases.length)))
      refuse(hostname ? 'hostname' : 'networks', "the agent's container has only the names main and sandbox");
    for (const port of new Set(expose.map((written) => written.replace('/tcp', '')))) {
      const other = ports.get(port);
      if (other)
        refuse('expose', `${other} has port ${port} too, and a trial's containers share their ports`);
      ports.set(port, name);
    }
  }
}
