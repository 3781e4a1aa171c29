/** An error that the user can fix; shown without a stack trace. */
export class SetupError extends Error {}

/** Stdout belongs to the command that follows the set-up. */
export function say(message) {
  process.stderr.write(`evalq set-up: ${message}\n`);
}

/** Runs a step that the task can do without, and says what will be lacking if it fails. */
export async function attempt(step, consequence) {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(`${error.message}\n${consequence}`);
    return undefined;
  }
}
