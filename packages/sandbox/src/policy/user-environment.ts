/** What every command finds in its environment, unless its own `env` says otherwise. */
export function userEnvironment(home: string): Record<string, string> {
  return {
    HOME: home,
    GIT_AUTHOR_NAME: 'evalq',
    GIT_AUTHOR_EMAIL: 'evalq@sandbox.invalid',
    GIT_COMMITTER_NAME: 'evalq',
    GIT_COMMITTER_EMAIL: 'evalq@sandbox.invalid',
  };
}
