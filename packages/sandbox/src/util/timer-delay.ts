/** Node fires a timer of 2³¹ ms or more at once. */
export function timerDelay(ms: number): number {
  return Math.min(Math.max(ms, 0), 2 ** 31 - 1);
}
