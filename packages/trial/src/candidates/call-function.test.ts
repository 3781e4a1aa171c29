import { expect, test } from 'vitest';
import { play } from '../testing/trials.ts';

test.each([[{ id: 1n }], [() => {}]])(
  'a context that is not JSON is a setup error, and no bug of the harness: %o',
  async (context) => {
    const functions = new Map([['f', () => ({ answer: 'done', context })]]);
    expect(await play({}, { target: { name: 'f', kind: 'function' }, functions })).toMatchObject({
      error_source: 'setup',
      error: expect.stringContaining('the function f returned a context that is not JSON'),
    });
  },
);
