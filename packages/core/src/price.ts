/** USD per million tokens, as in `prices:` of evalq.yaml. */
export interface Rates {
  input: number;
  output: number;
  cached_input?: number;
  cache_write?: number;
}

/** What a run freezes for a model: plain JSON from which every worker computes the same bill. */
export interface Price extends Rates {
  source: 'config' | 'library';
}
