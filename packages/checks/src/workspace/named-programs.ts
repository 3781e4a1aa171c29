import { PLACEHOLDER, readCommandLine } from '@evalq/core';

/** Words after which a command begins. */
const LEADING = ['!', '{', 'if', 'then', 'elif', 'else', 'while', 'until', 'do', 'exec', 'time'];
/** Programs that run the one named after their options. */
const WRAPPERS = ['env', 'timeout', 'nohup', 'nice', 'xargs'];
/** Ways to ask whether a program exists, which a line that can do without it uses. */
const PROBES = ['command', 'which', 'type', 'hash'];
const CLOSING = ['fi', 'done', 'for'];

const PROGRAM = /^(?:[A-Za-z_][\w.+-]*|\/(?:usr|bin|sbin|opt)\/[\w./+-]+)$/;
const ASSIGNMENT = /^\w+=/;

/**
 * The programs that a shell line expects of the image. Paths into the workspace are the candidate's to provide.
 * None where the line changes how programs are found, or has a `case`, whose patterns look like programs.
 */
export function namedPrograms(line: string): string[] {
  const { commands, functions } = readCommandLine(line, PLACEHOLDER);
  const named = commands.flatMap(programsOf);
  const setsPath = commands.some((words) => words.some((word) => word.startsWith('PATH=')));
  if (setsPath || named.some((name) => ['.', 'source', 'eval', 'alias', 'case'].includes(name))) return [];
  const optional = commands.flatMap((words) =>
    programsOf(words).some((name) => PROBES.includes(name)) ? words : [],
  );
  return [...new Set(named)].filter(
    (name) =>
      PROGRAM.test(name) && !CLOSING.includes(name) && !optional.includes(name) && !functions.includes(name),
  );
}

function programsOf(words: readonly string[]): string[] {
  const start = words.findIndex((word) => !LEADING.includes(word) && !ASSIGNMENT.test(word));
  const [program, ...rest] = start < 0 ? [] : words.slice(start);
  if (program === undefined) return [];
  // After an option, the next word could be its value.
  const wrapped = WRAPPERS.includes(program)
    ? rest.slice(program === 'timeout' && /^\d/.test(rest[0] ?? '') ? 1 : 0)
    : [];
  return [program, ...programsOf(wrapped)];
}
