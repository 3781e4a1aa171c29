import { EXIT_MEANINGS } from '@evalq/report/render/words';
import type { RunRow } from '../../data/source.ts';

export function Labels({ labels = {} }: Pick<RunRow, 'labels'>) {
  return (
    <span class="labels">
      {Object.entries(labels).map(([name, value]) => (
        <span key={name} class="label" title={`${name}=${value}`}>
          {name.replace(/^git_/, '')} <b>{name === 'git_commit' ? value.slice(0, 8) : value}</b>
        </span>
      ))}
    </span>
  );
}

/** A run's state or, once it has finished, its gate. */
export function Verdict({ run: { state, gate, stop_reason, problem } }: { run: RunRow }) {
  const stop = stop_reason && <small>stopped: {stop_reason}</small>;
  if (problem)
    return (
      <span class="status error wraps">
        unreadable<small>{problem}</small>
      </span>
    );
  if (state !== 'finished') return <span class={`status ${state}`}>{state}</span>;
  if (!gate) return <span class="status">finished{stop}</span>;
  if (gate.exit_code !== 0)
    return (
      <span class="status fail">
        ✗ {EXIT_MEANINGS[gate.exit_code]}
        {stop}
      </span>
    );
  if (gate.failures.length > 0) return <span class="status incomplete">! not met, advisory{stop}</span>;
  return <span class="status pass">✓ passed{stop}</span>;
}
