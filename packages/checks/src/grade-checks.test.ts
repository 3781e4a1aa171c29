import fc from 'fast-check';
import { expect, it } from 'vitest';
import { needsJudge } from './needs.ts';
import { grade, scriptedJudge, verdict } from './testing/grading.ts';
import { gradeAfter } from './testing/workspaces.ts';

const YES = { contains: 'a' };
const NO = { contains: 'b' };
const JUDGED = { judge: { rubric: 'Is kind.' } };

it('passes only if every check does, and scores the weighted mean', async () => {
  const checks = [
    { ...YES, weight: 2.5 },
    { ...NO, weight: 0.5 },
    { ...JUDGED, weight: 2 },
  ];
  expect(await grade(checks, 'a', { judge: scriptedJudge(0.75) })).toMatchObject({
    status: 'fail',
    score: 0.8,
    checks: [
      { kind: 'contains', label: 'contains a', passed: true, score: 1, weight: 2.5 },
      { passed: false, score: 0, weight: 0.5 },
      { kind: 'judge', passed: true, score: 0.75, weight: 2 },
    ],
  });
});

it('grades no case without a check, or with a kind from a later version', async () => {
  await expect(grade([])).rejects.toMatchObject({ source: 'harness' });
  expect(() => needsJudge({ kind: 'newer' })).toThrow(/upgrade the worker/);
});

it('gives a group its points whole or not at all, and says which member failed', async () => {
  const { score, checks } = await grade([{ all: [YES, NO], weight: 3 }, { any: [NO, { all: [YES] }] }], 'a');
  expect(score).toBe(0.25);
  expect(checks).toMatchObject([
    { kind: 'all', score: 0, detail: 'contains b: "b" is not in the answer "a"' },
    { kind: 'any', score: 1 },
  ]);
});

it("keeps the metrics of a group's members apart", async () => {
  const graders = { call: async ({ config }) => ({ result: { pass: true, metrics: config } }) };
  const member = (f1, keys) => ({ script: { path: 'grade.py', config: { f1 } }, ...keys });
  const { checks } = await grade({ all: [member(0.5), member(0.25, { name: 'strict' })] }, '', { graders });
  expect(checks[0].metrics).toEqual({ 'script #1: f1': 0.5, 'strict: f1': 0.25 });
});

it("hands a group's ignore_case to the members that have none", async () => {
  expect(await verdict({ all: [{ any: [YES] }], ignore_case: true }, 'A')).toBe('pass');
  expect(await verdict({ all: [YES, { ...YES, ignore_case: false }], ignore_case: true }, 'A')).toBe('fail');
});

it("makes a trial the judge's error exactly where its verdicts could have gone either way", async () => {
  const { check } = fc.letrec((tie) => ({
    check: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(YES, NO, JUDGED),
      fc.record({ all: tie('list') }),
      fc.record({ any: tie('list') }),
    ),
    list: fc.array(tie('check'), { minLength: 1, maxLength: 3 }),
  }));
  const holds = (written, judged) => {
    if (written.all) return written.all.every((member) => holds(member, judged));
    if (written.any) return written.any.some((member) => holds(member, judged));
    return written.judge ? judged : written === YES;
  };
  const agrees = fc.asyncProperty(fc.array(check, { minLength: 1, maxLength: 3 }), async (all) => {
    const [worst, best] = [false, true].map((judged) => (holds({ all }, judged) ? 'pass' : 'fail'));
    const found = await Promise.all(
      [0, 1, 'no idea'].map((reply) => verdict(all, 'a', { judge: scriptedJudge(reply) })),
    );
    expect(found).toEqual([worst, best, worst === best ? worst : 'judge']);
  });
  await fc.assert(agrees, { seed: 1, numRuns: 200 });
});

it.each([
  [{ all: [JUDGED, NO] }, 0],
  [{ any: [JUDGED, YES] }, 0],
  [{ any: [JUDGED, JUDGED] }, 1],
  [{ all: [JUDGED, YES] }, 1],
  [[JUDGED, NO], 1],
  [[JUDGED, { max_cost_usd: 1 }], 0],
])('runs the other checks first, so that %j asks the judge %d times', async (checks, times) => {
  const judge = scriptedJudge(1);
  await grade(checks, { final: 'a', cost: null }, { judge });
  expect(judge.requests).toHaveLength(times);
});

it('runs file and command checks in the order written', async () => {
  const { status } = await gradeAfter('true', [
    { file_absent: 'a' },
    { command: { run: 'touch a' } },
    { file_exists: 'a' },
  ]);
  expect(status).toBe('pass');
});

it('keeps every text out of a redacted grade', async () => {
  const checks = [{ all: [{ contains: 'SECRET' }] }, { judge: { rubric: 'SECRET' } }];
  const result = await grade(checks, 'SECRET', { judge: scriptedJudge('SECRET'), redact: true });
  expect(result).toMatchObject({
    error_source: 'judge',
    checks: [{ label: 'all #1' }, { failed_samples: 1 }],
  });
  expect(JSON.stringify(result)).not.toContain('SECRET');
});

it('gives no verdict once the trial is stopped', async () => {
  const reason = new Error('stopped');
  await expect(grade(YES, 'a', { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
});
