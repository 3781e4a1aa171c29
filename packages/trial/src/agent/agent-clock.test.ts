import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { AgentClock } from './agent-clock.ts';

const pass = (ms) => vi.advanceTimersByTime(ms);
let clock;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  clock = new AgentClock(1000);
  clock.start();
});

afterEach(() => vi.useRealTimers());

it('stands still while a request waits or fails', () => {
  for (const ownMs of [0, 200]) {
    pass(100);
    const end = clock.requestStarted();
    pass(60_000);
    end(ownMs);
  }
  pass(599);
  expect(clock.expired.aborted).toBe(false);
  pass(1);
  expect(clock.expired.aborted).toBe(true);
});

it('counts overlapping requests once', () => {
  const long = clock.requestStarted();
  pass(100);
  const short = clock.requestStarted();
  pass(100);
  short(100);
  pass(100);
  long(300);
  expect(clock.stop()).toBe(300);
});

it('runs out for an agent that always has a request open', () => {
  clock.requestStarted();
  for (let count = 0; count < 3; count++) {
    const end = clock.requestStarted();
    pass(400);
    end(400);
  }
  expect(clock.expired.aborted).toBe(true);
});

it('stays stopped when a request ends afterwards', () => {
  const end = clock.requestStarted();
  clock.stop();
  pass(5000);
  end(5000);
  expect([clock.stop(), clock.expired.aborted, vi.getTimerCount()]).toEqual([0, false, 0]);
});
