import type { Context, RunEvent } from '@evalq/runner/context';
import { interruption } from './interruption.ts';
import { describeProgress, Progress } from './output/progress.ts';
import { isLive, say, warn } from './output/terminal.ts';

/** Gives the runner this process: its events go to stderr, and Ctrl+C cancels. `--quiet` hides only progress. */
export function terminalContext({ quiet }: { quiet?: boolean } = {}, describe = describeProgress): Context {
  const progress = new Progress(describe);
  const emit = (event: RunEvent) => {
    switch (event.type) {
      case 'progress':
        return quiet || progress.update(event.status);
      case 'elsewhere':
        return quiet || say(`Run ${event.id} is going in another process, which shows its progress.`);
      case 'notice':
        return say(event.message);
      case 'warning':
        return warn(event.message);
      case 'cancelling':
        return say('Stopping. The report follows; Ctrl+C again leaves without it.');
    }
  };
  return {
    cwd: process.cwd(),
    env: process.env,
    emit,
    cancelSignal: interruption,
    progressEveryMs: isLive(process.stderr) ? 250 : 1000,
  };
}
