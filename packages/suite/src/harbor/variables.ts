import type { Task } from './task.ts';

export type Variables = Record<string, string>;

const notGiven = (name: string) =>
  `needs the variable ${name}, and evalq reads none from this machine; if it is no secret, pass --env ${name}=value`;

const lookUp = (known: Variables, name: string) => (Object.hasOwn(known, name) ? known[name] : undefined);

/** In task.toml, only a whole value can be `${NAME}` or `${NAME:-default}`. */
export function resolveVariables(task: Task, key: string, written: Variables): Variables {
  const entries = Object.entries(written).map(([name, value]) => {
    const [, wanted, fallback] = /^\$\{([^}:]+)(?::-(.*))?\}$/.exec(value) ?? [];
    if (wanted === undefined) return [name, value];
    const resolved = lookUp(task.context.env, wanted) ?? fallback;
    if (resolved === undefined) task.refuse(`task.toml: ${key}.${name}`, notGiven(wanted));
    return [name, resolved ?? ''];
  });
  return Object.fromEntries(entries);
}

/** `$$`, `$NAME`, or `${NAME}` with an optional operator, whose operand may hold one more level. */
const REFERENCE = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})/g;

/** Compose's interpolation. Where Compose would fill in a blank for an unset variable, this reports it. */
export function interpolate(text: string, known: Variables, report: (problem: string) => void): string {
  return text.replace(REFERENCE, (_, bare, braced, colon, operator, operand) => {
    const name: string | undefined = bare ?? braced;
    if (name === undefined) return '$';
    const value = lookUp(known, name);
    const isSet = colon ? Boolean(value) : value !== undefined;
    if (operator === '+') return isSet ? interpolate(operand, known, report) : '';
    if (isSet) return value ?? '';
    if (operator === '-') return interpolate(operand, known, report);
    report(notGiven(name));
    return '';
  });
}
