import { BUILT_IMAGE_REPOSITORY, type BuildSource, type Manifest } from '@evalq/core';

/** What a run or a schedule shares with others. */
export interface Uses {
  blobs: string[];
  builds: BuildSource[];
  /** The built images that it names by their tags. */
  tags: string[];
}

export function usesOf({ blobs, cases, targets }: Manifest): Uses {
  const [builds, tags] = [new Map<string, BuildSource>(), new Set<string>()];
  // Images are named by cases, services, targets, installs and graders. A search finds those of a new place too.
  const search = (value: unknown): void => {
    if (typeof value === 'string' && value.startsWith(`${BUILT_IMAGE_REPOSITORY}:`)) tags.add(value);
    if (typeof value !== 'object' || value === null) return;
    const { blob, dockerfile } = value as Partial<BuildSource>;
    if (typeof blob === 'string' && typeof dockerfile === 'string')
      builds.set(buildKey({ blob, dockerfile }), { blob, dockerfile });
    else for (const member of Object.values(value)) search(member);
  };
  search([cases, targets]);
  return { blobs: [...blobs], builds: [...builds.values()], tags: [...tags] };
}

export function buildKey({ blob, dockerfile }: BuildSource): string {
  return `${blob} ${dockerfile}`;
}
