/** A placeholder key such as `x` or `test` is no secret, and scrubbing it would rewrite ordinary answers. */
const SHORTEST_KEY = 8;

export function isSecret(key: string): boolean {
  return key.length >= SHORTEST_KEY;
}

/** The forms in which a string can stand in text, JSON or a URL. */
function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  return [...new Set([secret, json, json.replaceAll('/', '\\/'), encodeURIComponent(secret)])];
}

/** Makes a function that blanks the given provider keys in text, JSON included. */
export function keyScrubber(keys: readonly string[]): (text: string) => string {
  const forms = keys.filter(isSecret).flatMap(spellings);
  forms.sort((a, b) => b.length - a.length);
  return (text) => forms.reduce((scrubbed, form) => scrubbed.replaceAll(form, '[key]'), text);
}

/** Makes the test for bytes, which cannot be scrubbed. Undefined where there is no key to look for. */
export function keyFinder(keys: readonly string[]): ((bytes: Buffer) => boolean) | undefined {
  const forms = keys.filter(isSecret).flatMap(spellings);
  return forms.length > 0 ? (bytes) => forms.some((form) => bytes.includes(form)) : undefined;
}

/** A JSON value with each of its strings scrubbed. */
export function scrubValue<T>(value: T, scrub: (text: string) => string): T {
  const json = JSON.stringify(value) ?? '';
  if (scrub(json) === json) return value;
  // String by string, since a key may happen to read like part of JSON itself.
  return JSON.parse(json, (_, field) => (typeof field === 'string' ? scrub(field) : field));
}

/** Something that must stay private was about to be written. The message never repeats it. Exit 5. */
export class LeakError extends Error {
  override name = 'LeakError';
}

/** Makes the self-check that every output of a redacted run passes before it is written. */
export function leakCheck(sentinels: readonly string[], keys: readonly string[] = []) {
  const sought = [
    ...sentinels.map((sentinel, index) => ({ what: `sentinel ${index + 1}`, forms: spellings(sentinel) })),
    ...keys.filter(isSecret).map((key) => ({ what: 'a provider key', forms: spellings(key) })),
  ];
  return (text: string, where: string): void => {
    const found = sought.find(({ forms }) => forms.some((form) => text.includes(form)));
    if (found) {
      throw new LeakError(
        `the redaction self-check found ${found.what} in ${where}, which was not written. ` +
          'Keep it out of suite, case, check and target names.',
      );
    }
  };
}
