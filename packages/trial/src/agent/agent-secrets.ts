import { keyScrubber, scrubValue, type Target, TrialFault } from '@evalq/core';
import type { Archive } from '@evalq/sandbox';
import type { KeptFiles } from '../result/track-files.ts';

const BINARY_PATCH = /^GIT binary patch$/m;

/** The secrets that one trial's agent is given, and the means to keep them out of what is stored. */
export class AgentSecrets {
  readonly env: Record<string, string> = {};
  private readonly scrub: (text: string) => string;

  constructor(target: Target, offered: ReadonlyMap<string, string> | undefined) {
    for (const name of (target.kind === 'agent' && target.agent.secrets) || []) {
      const value = offered?.get(name);
      if (!value) throw new TrialFault('harness', `this worker does not offer the secret ${name}`);
      this.env[name] = value;
    }
    this.scrub = keyScrubber(Object.values(this.env));
  }

  /** Call as text arrives, before a judge sees a secret or an excerpt cuts one in two. */
  hide<T>(value: T): T {
    return this.isEmpty ? value : scrubValue(value, this.scrub);
  }

  /** Binary files cannot be scrubbed. In a diff they are compressed, so none of those is kept. */
  hideInFiles<Files extends KeptFiles | undefined>(files: Files): Files {
    if (this.isEmpty || !files) return files;
    const { diff, artifacts } = files;
    const patches = diff?.patch.split(/^(?=diff --git )/m) ?? [];
    const textual = patches.filter((patch) => !BINARY_PATCH.test(patch));
    const binary =
      textual.length < patches.length ? [{ path: '.', reason: 'binary files could hold a secret' }] : [];
    const leaking =
      artifacts?.files.filter(
        ({ encoding, content }) => encoding === 'base64' && this.isIn(Buffer.from(content, encoding)),
      ) ?? [];
    return this.hide({
      ...files,
      diff: diff && { patch: textual.join(''), omitted: [...diff.omitted, ...binary] },
      artifacts: artifacts && {
        files: artifacts.files.filter((file) => !leaking.includes(file)),
        omitted: [
          ...artifacts.omitted,
          ...leaking.map(({ path }) => ({ path, reason: 'it holds a secret' })),
        ],
      },
    });
  }

  hideInSnapshot(snapshot: Archive | undefined): Archive | undefined {
    return snapshot?.tar && this.isIn(snapshot.tar) ? { problem: 'the workspace holds a secret' } : snapshot;
  }

  private get isEmpty(): boolean {
    return Object.keys(this.env).length === 0;
  }

  private isIn(bytes: Buffer): boolean {
    return Object.values(this.env).some((value) => bytes.includes(value));
  }
}
