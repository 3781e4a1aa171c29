/** Normalising sorts each run of combining marks, in time that grows with the square of its length. */
const ENDLESS_MARKS = /\P{M}\p{M}{64}|^\p{M}{64}/u;
const BEYOND_LATIN_1 = /[\u0100-\uffff]/;

/** One spelling of text that looks the same, such as é as one character or as two. */
export function composed(text: string): string {
  return BEYOND_LATIN_1.test(text) && !ENDLESS_MARKS.test(text) ? text.normalize() : text;
}

export function comparable(text: string, ignoreCase: boolean): string {
  // Ends in upper case, where ß meets SS and both forms of sigma meet.
  return composed(ignoreCase ? text.toLowerCase().toUpperCase() : text);
}

export function includes(text: string, sought: string, ignoreCase: boolean): boolean {
  return comparable(text, ignoreCase).includes(comparable(sought, ignoreCase));
}
