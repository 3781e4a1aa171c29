import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const SMALL_HEAP_BYTES = 128 * 2 ** 20;

const growBy = (percent: number) => setFlagsFromString(`--heap-growing-percent=${percent}`);

/**
 * Where memory is plentiful, V8 lets a heap grow to four times what is in use before it collects. Call this after
 * the command's modules have loaded: once a flag has changed, Node compiles its own modules without their cache.
 */
export function limitHeapGrowth(): void {
  growBy(20);
}

/**
 * Under that limit a small heap is collected several times a second while trials run. This eases the limit until the
 * heap is no longer small. It looks on a timer, so call it only after any long synchronous work, such as loading suites.
 */
export function easeHeapLimitWhileSmall(): void {
  const isSmall = () => getHeapStatistics().used_heap_size < SMALL_HEAP_BYTES;
  if (!isSmall()) return;
  growBy(150);
  const timer = setInterval(() => {
    if (isSmall()) return;
    limitHeapGrowth();
    clearInterval(timer);
  }, 250).unref();
}
