import { isObject } from './json.ts';

/** A number that a double cannot hold, such as a 19-digit id. It is plain JSON, so it can be stored. */
export interface ExactNumber {
  $number: string;
}

const DECIMAL = /^[-+]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e[-+]?\d+)?$/i;

/** The value of a decimal numeral: a plain number where that keeps every digit. */
export function jsonNumber(numeral: string): number | ExactNumber {
  const value = Number(numeral);
  const isKept =
    Math.abs(value) <= Number.MAX_SAFE_INTEGER || /[.e]/i.test(numeral)
      ? significantDigits(numeral) === significantDigits(String(value))
      : false;
  return isKept || !DECIMAL.test(numeral) ? value : { $number: numeral.replace(/^\+/, '') };
}

export function isExactNumber(value: unknown): value is ExactNumber {
  return (
    isObject(value) &&
    typeof value.$number === 'string' &&
    DECIMAL.test(value.$number) &&
    Object.keys(value).length === 1
  );
}

/** As `JSON.stringify`, with each exact number written as its digits. */
export function exactJsonText(value: unknown): string {
  return (JSON.stringify(value) ?? '').replace(/\{"\$number":"([-+\d.eE]+)"\}/g, '$1');
}

function significantDigits(numeral: string): string | undefined {
  const [, whole, fraction = ''] = DECIMAL.exec(numeral) ?? [];
  return whole === undefined ? undefined : (/[1-9](?:\d*[1-9])?/.exec(whole + fraction)?.[0] ?? '');
}
