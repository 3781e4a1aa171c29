import { EXIT } from './exit-codes.ts';

/** npm hands on the terminal's own Ctrl+C, so one key press can arrive twice. */
const ECHO_MS = 1000;

/** Aborts at Ctrl+C, SIGTERM or SIGHUP. A later one calls `again`. */
export function interruption(again: () => void = () => process.exit(EXIT.interrupted)): AbortSignal {
  const controller = new AbortController();
  let first: number | undefined;
  const handle = () => {
    first ??= Date.now();
    if (Date.now() - first > ECHO_MS) again();
    controller.abort();
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, handle);
  return controller.signal;
}
