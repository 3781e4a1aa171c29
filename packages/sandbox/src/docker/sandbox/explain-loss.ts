import { TrialFault } from '@evalq/core';
import type Docker from 'dockerode';
import { TERMINATED } from '../../guest/supervisor-script.ts';
import { engineMessage, withTimeout } from '../api/client.ts';
import { jsonLines } from '../api/json-lines.ts';

const ANSWER_MS = 5000;
/** An out-of-memory kill longer ago than this was survived, and is not why the container ended. */
const RECENT_NS = 3e9;
const KILLED = 137;
/** Shells end with these when they cannot fork or allocate, and the supervisor script when it cannot make its pipes. */
const STARVED = [1, 2, 3, 254];

interface EngineEvent {
  Action: string;
  timeNano: number;
  Actor: { Attributes: { exitCode?: string } };
}

/** Who is blamed for a loss from inside: the candidate once a command has run, and before that the case. */
export type Blame = 'candidate' | 'setup';

/** `lost`: ended from outside, or out of reach. */
export type ContainerEnding = { lost: string } | { status: number; outOfMemory: boolean };

/** Reads why a container ended from the engine's events, which outlast the container. */
export async function findEnding(docker: Docker, id: string): Promise<ContainerEnding> {
  let lastOom = Number.NEGATIVE_INFINITY;
  const finished = new AbortController();
  const timer = setTimeout(() => finished.abort(), ANSWER_MS);
  try {
    const filters = { container: [id], event: ['kill', 'oom', 'die'] };
    const events = await docker.getEvents({ since: 1, filters, abortSignal: finished.signal });
    for await (const { Action, timeNano, Actor } of jsonLines<EngineEvent>(events.on('error', () => {}))) {
      if (Action === 'kill') return { lost: 'its container was stopped or removed from outside' };
      if (Action === 'oom') lastOom = timeNano;
      if (Action !== 'die') continue;
      const status = Number(Actor.Attributes.exitCode);
      return { status, outOfMemory: timeNano - lastOom < RECENT_NS && (status === KILLED || status === 0) };
    }
    return { lost: 'Docker closed the connection' };
  } catch (error) {
    return { lost: finished.signal.aborted ? 'the connection to Docker was cut' : engineMessage(error) };
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}

export async function explainEnd(docker: Docker, id: string, blame: Blame): Promise<TrialFault> {
  const ending = await findEnding(docker, id);
  const outside = (what: string) => new TrialFault('harness', `the sandbox was lost: ${what}`);
  if ('lost' in ending) return outside(ending.lost);
  if (ending.outOfMemory)
    return new TrialFault(blame, 'the sandbox ran out of memory (see `resources`: memory)');
  if (ending.status === TERMINATED)
    return new TrialFault(blame, 'a command stopped the sandbox by signalling process 1');
  if (STARVED.includes(ending.status))
    return new TrialFault(blame, 'the sandbox ran out of processes or memory (see `resources`)');
  return outside(`its container ended with status ${ending.status}`);
}

/** A supervisor that has stopped answering was starved from inside only if the engine and the container are well. */
export async function explainSilence(
  container: Docker.Container,
  hasUserProcesses: boolean,
): Promise<TrialFault> {
  const state = await withTimeout(container.inspect(), ANSWER_MS).then(
    ({ State }) => State.Status,
    (error) => engineMessage(error),
  );
  return state === 'running' && hasUserProcesses
    ? new TrialFault('candidate', "the sandbox stopped answering under its own processes' load")
    : new TrialFault('harness', `the sandbox stopped answering (${state})`);
}

export function harnessFault(what: string): (error: unknown) => never {
  return (error) => {
    throw new TrialFault('harness', `${what}: ${engineMessage(error)}`, { cause: error });
  };
}
