import { clip, LeakError, type Message, type RunningTrial, scrubValue, type TrialSoFar } from '@evalq/core';
import type { TrialRequest } from '@evalq/queue';
import { truncateEvidence } from '@evalq/trial';
import type { ServedRun } from '../served-run.ts';
import type { TrialJob } from '../trial-job.ts';

const MAX_STEP_CHARS = 200;

/** For all the transcripts of one answer. Redis drops a subscriber that falls a few megabytes behind. */
const MAX_ANSWER_CHARS = 1_000_000;
const MIN_MESSAGE_CHARS = 1000;

/** Lists, shows or cancels a worker's trials. Nothing leaves here that could not be stored. */
export function answerTrialRequest(
  request: TrialRequest,
  jobs: Iterable<TrialJob>,
  worker: Pick<RunningTrial, 'worker' | 'host'>,
): RunningTrial[] {
  const matching = [...jobs].filter((job) => matches(job, request));
  return matching.flatMap((job) => {
    const { run } = job.slot.lane;
    const trial = { ...job.identity, ...worker, ...describe(job, run) };
    if (request.action === 'cancel' && !job.cancel()) return [];
    if (leaks(run, trial)) return [];
    return request.action === 'show'
      ? { ...trial, ...transcript(run, job.progress.messages, MAX_ANSWER_CHARS / matching.length) }
      : trial;
  });
}

function matches(
  { identity, testCase, slot }: TrialJob,
  { run, case: name, target, n }: TrialRequest,
): boolean {
  return (
    slot.lane.run.spec.run_id === run &&
    (name === undefined || name === identity.key || name === testCase.id) &&
    (target === undefined || target === identity.target) &&
    (n === undefined || n === identity.n)
  );
}

function describe({ progress, ageMs }: TrialJob, { spec, scrub }: ServedRun) {
  const { since, step, ...activity } = progress.current;
  return {
    ...activity,
    age_ms: ageMs,
    step_ms: Math.max(0, Date.now() - since),
    // Scrubbed first, or a key could be cut in two.
    ...(step && !spec.redact && { step: clip(scrub(step).trim(), MAX_STEP_CHARS) }),
  };
}

/** A name can hold a sentinel. The run then stops at this trial's record. */
function leaks({ spec, checkForLeaks }: ServedRun, trial: RunningTrial): boolean {
  try {
    if (spec.redact) checkForLeaks(JSON.stringify(trial), 'a running trial');
    return false;
  } catch (error) {
    if (error instanceof LeakError) return true;
    throw error;
  }
}

function transcript(
  { spec, scrub }: ServedRun,
  all: Message[],
  maxChars: number,
): Pick<TrialSoFar, 'messages' | 'truncated'> {
  if (spec.redact) return { messages: [] };
  const latest = all.slice(-Math.ceil(maxChars / MIN_MESSAGE_CHARS)).map(withoutImages);
  const { messages, truncated } = truncateEvidence(
    { messages: scrubValue(latest, scrub), final: '' },
    maxChars,
  );
  return { messages, truncated: truncated ?? (latest.length < all.length || undefined) };
}

function withoutImages({ images, ...message }: Message): Message {
  const notes = (images ?? []).map(({ media_type }) => `[${media_type}]`);
  return { ...message, text: [message.text, ...notes].join('\n') };
}
