import { InvalidRequest } from './format.ts';

const CALL_PREFIX = 'call_scripted_';

export const THOUGHT = 'Scripted reasoning.';

export const callId = (request: number, position: number) => `${CALL_PREFIX}${request}_${position}`;

/** A reply's state follows from its first call, so the server needs no memory to check it. */
export const stateFor = (firstCall = '') => Buffer.from(`state of ${firstCall}`).toString('base64');

/** Calls that this server never issued, such as those of a case's `history`, have no state to return. */
export function requireState(firstCall: string | undefined, returned: unknown, field: string): void {
  if (firstCall?.startsWith(CALL_PREFIX) && returned !== stateFor(firstCall)) {
    throw new InvalidRequest(`The ${field} that came with ${firstCall} must be sent back unchanged.`);
  }
}
