/** Whole billionths of a US dollar, so that sums are exact up to about nine million dollars. */
export type Money = number;

const PER_USD = 1e9;

export function fromUsd(usd: number): Money {
  return Math.round(usd * PER_USD);
}

export function toUsd(money: Money): number {
  return money / PER_USD;
}

/** Cents from one dollar up; below that, enough digits that a real cost never reads as zero. */
export function formatUsd(usd: number): string {
  if (usd === 0 || Math.abs(usd) >= 1) return `$${usd.toFixed(2)}`;
  const decimals = Math.min(9, Math.max(4, 2 - Math.floor(Math.log10(Math.abs(usd)))));
  return `$${usd.toFixed(decimals).replace(/(\.\d{2,}?)0+$/, '$1')}`;
}
