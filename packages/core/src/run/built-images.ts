import type { ImageSource } from './manifest.ts';

export const BUILT_IMAGE_REPOSITORY = 'evalq-build';

/** What an image that evalq builds is built from. */
export type BuildSource = Exclude<ImageSource, string>;

export interface ImageRemoval {
  sources: BuildSource[];
  /** Tags that stay, whatever they were built from. */
  except: string[];
  dryRun: boolean;
}

/** What one engine did. `bytes` leaves out the layers that other images share. */
export interface RemovedImages {
  engine: string;
  removed: { tag: string; bytes: number }[];
  problems: string[];
}
