/** An exact number. The denominator is above 0. */
export type Rational = readonly [numerator: bigint, denominator: bigint];

/** Arithmetic on longer numbers takes more than linear time. */
const MAX_DIGITS = 2000;

/** Reads `-12`, `.5` or `1.5e-3`; undefined for anything else, and for over 2,000 digits. */
export function rationalOf(numeral: string): Rational | undefined {
  if (numeral.length > MAX_DIGITS) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] =
    /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(numeral) ?? [];
  const shift = Number(exponent) - fraction.length;
  if (whole === undefined || Math.abs(shift) > MAX_DIGITS) return undefined;
  const digits = BigInt(`${sign}${whole}${fraction}`);
  return shift < 0 ? [digits, 10n ** BigInt(-shift)] : [digits * 10n ** BigInt(shift), 1n];
}

export function add([a, b]: Rational, [c, d]: Rational): Rational {
  return [a * d + c * b, b * d];
}

export function multiply([a, b]: Rational, [c, d]: Rational): Rational {
  return [a * c, b * d];
}

export function abs([a, b]: Rational): Rational {
  return [a < 0n ? -a : a, b];
}

export function isWithin(x: Rational, [a, b]: Rational, [c, d]: Rational): boolean {
  const [distance, over] = abs(add(x, [-a, b]));
  return distance * d <= c * over;
}

export function isEqual([a, b]: Rational, [c, d]: Rational): boolean {
  return a * d === c * b;
}

export function isMultiple([a, b]: Rational, [c, d]: Rational): boolean {
  return c !== 0n && (a * d) % (b * c) === 0n;
}
