import { PassThrough, type Readable, type Writable } from 'node:stream';
import type { Policy } from '../policy/policy.ts';
import type { Program, SandboxProcess } from '../sandbox.ts';
import { CappedOutput, LOG_BYTES } from '../util/capped-output.ts';
import type { Channel } from './channel.ts';
import { confineText, envArguments } from './launch.ts';

/** A shell that reads its script from `stdin`, and leads a process group of its own. */
export interface Shell {
  stdin: Writable;
  /** Call once. Pause the stream that this gives to hold the output back; destroy it to stop listening. */
  onOutput(listener: (channel: Channel, data: Buffer) => void): Readable;
  /** Settles once the output has ended, and never rejects. */
  exited: Promise<number>;
}

/**
 * Starts a process in a root shell of its own, whose streams it takes over. The supervisor stays free.
 * `killing` must abort before anything else kills the process.
 */
export async function spawnProcess(
  openShell: () => Promise<Shell>,
  program: Program,
  policy: Policy,
  drop: string,
  killing: AbortSignal,
): Promise<SandboxProcess> {
  const shell = await openShell();
  const stdout = new PassThrough();
  const stderr = new CappedOutput(LOG_BYTES);
  let output!: Readable;
  let isBeingKilled = false;
  // While a dead process's output waits to be read, the engine reports no other exit in its container.
  const dropUnreadOutput = () => {
    isBeingKilled = true;
    output.resume();
  };
  killing.addEventListener('abort', dropUnreadOutput);
  let hasExited = false;
  const exited = shell.exited.finally(() => {
    hasExited = true;
    killing.removeEventListener('abort', dropUnreadOutput);
    stdout.end();
  });

  // A shell reads ahead, so the process's own input is sent only once the shell has answered.
  const pid = await new Promise<number>((resolve, reject) => {
    let greeting = '';
    output = shell.onOutput((channel, data) => {
      if (channel === 'stderr') return stderr.add(data);
      let rest = data;
      if (!greeting.endsWith('\n')) {
        const end = data.indexOf('\n') + 1 || data.length;
        greeting += data.subarray(0, end);
        rest = data.subarray(end);
        if (greeting.endsWith('\n')) resolve(Number(greeting));
      }
      if (rest.length === 0 || (isBeingKilled && stdout.writableNeedDrain)) return;
      if (!stdout.write(rest) && !isBeingKilled) output.pause();
    });
    stdout.on('drain', () => output.resume());
    exited.then(() => reject(new Error(`its shell ended: ${greeting}${stderr.text()}`)));
    const launch = `exec ${drop} env -i -- ${envArguments(program, policy)}`;
    shell.stdin.write(
      `{ uid=${policy.uid}; umask 022; { ${confineText(policy)}; } 2>/dev/null; echo $$; ${launch}; }\n`,
    );
  });
  if (!(pid > 1)) throw new Error('its shell did not start');

  async function kill(): Promise<void> {
    if (hasExited) return;
    dropUnreadOutput();
    // A sandbox that cannot open a shell is gone, and the process with it.
    const killer = await openShell().catch(() => undefined);
    killer?.onOutput(() => {});
    killer?.stdin.end(`kill -9 -${pid}\n`);
    await killer?.exited;
    // A child that left the group could hold the output open.
    output.destroy();
    await exited;
  }
  return { stdin: shell.stdin, stdout, stderr: () => stderr.text(), exited, kill };
}
