/** The text as an id that is not yet in `taken`, to which it is added. */
export function uniqueName(text: string, taken: Set<string>): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[\w.]+/g) ?? ['unnamed'];
  const base =
    words
      .join('-')
      .slice(0, 60)
      .replace(/[-.]+$/, '') || 'unnamed';
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${base}-${number}`;
  taken.add(name);
  return name;
}
