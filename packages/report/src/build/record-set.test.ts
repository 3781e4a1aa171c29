import fc from 'fast-check';
import { expect, test } from 'vitest';
import { aRecord } from '../testing/runs.ts';
import { RecordSet } from './record-set.ts';

test('keeps the first counted record of a trial, else its latest, however they are repeated and ordered', () => {
  const delivery = fc.record({
    letter: fc.constantFrom(...'pfexxss'),
    key: fc.constantFrom('core/a', 'core/b'),
    target: fc.constantFrom('a', '__proto__'),
    n: fc.integer({ min: 1, max: 3 }),
    generation: fc.nat(2),
  });
  const property = fc.property(fc.array(delivery, { maxLength: 40, size: 'max' }), (deliveries) => {
    const records = new RecordSet();
    const byTrial = new Map();
    for (const { letter, ...where } of deliveries) {
      const record = aRecord(letter, where);
      records.add(record);
      const trial = [where.key, where.target, where.n].join();
      byTrial.set(trial, [...(byTrial.get(trial) ?? []), { letter, record }]);
    }
    for (const seen of byTrial.values()) {
      const latest = seen.toSorted((a, b) => a.record.generation - b.record.generation).at(-1);
      const { record } = seen.find(({ letter }) => 'pfe'.includes(letter)) ?? latest;
      expect(records.get(record.key, record.target, record.n)).toBe(record);
    }
    expect([records.size, [...records.values()].length]).toEqual([byTrial.size, byTrial.size]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
