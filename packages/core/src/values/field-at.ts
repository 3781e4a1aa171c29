/** A field by its name, else by a path such as `answers.0.text`; undefined where there is none. */
export function fieldAt(fields: object, name: string): unknown {
  const whole = topField(fields, name);
  if (whole !== undefined) return whole;
  const [first = '', ...rest] = name
    .replace(/\[(\d+)\]/g, '.$1')
    .replace(/^\./, '')
    .split('.');
  return rest.reduce(ownField, topField(fields, first));
}

function ownField(parent: unknown, key: string): unknown {
  const isOwn = typeof parent === 'object' && parent !== null && Object.hasOwn(parent, key);
  return isOwn ? Reflect.get(parent, key) : undefined;
}

/** The exact name wins. Otherwise `ID` will do for `id`, unless there is an `Id` too. */
function topField(fields: object, name: string): unknown {
  if (Object.hasOwn(fields, name)) return ownField(fields, name);
  const wanted = foldName(name);
  const [match, second] = Object.keys(fields).filter((key) => foldName(key) === wanted);
  return match === undefined || second !== undefined ? undefined : ownField(fields, match);
}

/** Equal for `Task ID`, `task_id` and `task-id`. */
export function foldName(name: string): string {
  return name
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, '_');
}
