import { TrialFault } from '@evalq/core';
import type Docker from 'dockerode';
import { engineMessage, withTimeout } from './api/client.ts';
import { jsonLines } from './api/json-lines.ts';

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

/** Whose doing a loss from inside is: the candidate's once a command has run, before that the case's own. */
export type Blame = 'candidate' | 'setup';

/** Reads why a container ended from the engine's events, which outlast the container. */
export async function explainEnd(docker: Docker, id: string, blame: Blame): Promise<TrialFault> {
  const outside = (what: string) => new TrialFault('harness', `the sandbox was lost: ${what}`);
  let lastOom = Number.NEGATIVE_INFINITY;
  const finished = new AbortController();
  const timer = setTimeout(() => finished.abort(), ANSWER_MS);
  try {
    const filters = { container: [id], event: ['kill', 'oom', 'die'] };
    const events = await docker.getEvents({ since: 1, filters, abortSignal: finished.signal });
    for await (const { Action, timeNano, Actor } of jsonLines<EngineEvent>(events.on('error', () => {}))) {
      if (Action === 'kill') return outside('its container was stopped or removed from outside');
      if (Action === 'oom') lastOom = timeNano;
      if (Action !== 'die') continue;
      const exitCode = Number(Actor.Attributes.exitCode);
      if (timeNano - lastOom < RECENT_NS && (exitCode === KILLED || exitCode === 0))
        return new TrialFault(blame, 'the sandbox ran out of memory (see `resources`: memory)');
      if (STARVED.includes(exitCode))
        return new TrialFault(blame, 'the sandbox ran out of processes or memory (see `resources`)');
      return outside(`its container ended with status ${exitCode}`);
    }
    return outside('Docker closed the connection');
  } catch (error) {
    return outside(finished.signal.aborted ? 'the connection to Docker was cut' : engineMessage(error));
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}

/** A supervisor that has stopped answering was starved from inside only if the engine and the container are well. */
export async function explainStall(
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
