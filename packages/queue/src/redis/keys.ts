/** Every key starts with this. Scripts derive their keys from ids, which is why Redis Cluster will not do. */
export const PREFIX = 'evalq:';

export const keys = {
  events: `${PREFIX}events`,
  /** These two are channels, like `events`. */
  imageRequests: `${PREFIX}image-requests`,
  trialRequests: `${PREFIX}trial-requests`,
  bull: `${PREFIX}bull`,
  activeRuns: `${PREFIX}runs`,
  workers: `${PREFIX}workers`,
  collector: `${PREFIX}collector`,
  outbox: `${PREFIX}outbox`,
  requests: `${PREFIX}requests`,
  request: (id: string) => `${PREFIX}question:${id}`,
  worker: (id: string) => `${PREFIX}worker:${id}`,
  blob: (hash: string) => `${PREFIX}blob:${hash}`,
  payload: (id: string) => `${PREFIX}parcel:${id}`,
  schedule: (name: string) => `${PREFIX}schedule:${name}`,
  breaker: (provider: string) => `${PREFIX}provider:${provider}:breaker`,
  /** The run's ledger and counters. */
  run: (id: string) => `${PREFIX}run:${id}`,
  runPart: (id: string, part: RunPart) => `${PREFIX}run:${id}:${part}`,
};

/** What a run holds beside its ledger while it is unfinished. */
export const RUN_PARTS = [
  'plan',
  'cases',
  'lanes',
  'done',
  'records',
  'attempts',
  'leases',
  'lapsed',
  'halts',
  'owners',
  'backlog',
  'cleanups',
] as const;

type RunPart = (typeof RUN_PARTS)[number];
