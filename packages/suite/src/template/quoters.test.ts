import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { gradeChecks } from '@evalq/checks';
import { processEngine } from '@evalq/sandbox/process';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { overRows, project, refusal } from '../testing/project.ts';

const PIECES = [
  ...' \n\t\'"`\\$(){}[]*?#~!&|;<>=%^+.,-aé😀',
  '$HOME',
  '$(touch ran)',
  '`touch ran`',
  ';touch ran;',
  '\\E',
];
const VALUES = [
  ...PIECES.map((piece) => `a${piece}`),
  ...fc.sample(fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1 }), { seed: 3, numRuns: 80 }),
].filter((value) => value.trim() !== '');
const ROWS = VALUES.map((v) => ({ v }));

describe('in a command', () => {
  /** What each command prints, run by a real sh in a directory that must stay as it is. */
  function outputsOf(commands) {
    const cwd = project({ a1: '' });
    const script = 'for line; do (eval "$line"); printf "\\0"; done';
    const output = execFileSync('sh', ['-c', script, 'sh', ...commands], { cwd, encoding: 'utf8' });
    expect(readdirSync(cwd)).toEqual(['a1']);
    return output.split('\0').slice(0, -1);
  }

  test.each([
    'printf "<%s>" {{ v }}',
    "printf %s '<{{ v }}>'",
    'printf %s "<{{ v }}>"',
    'printf %s \\<{{ v }}\\>',
    'x={{ v }}; printf %s "<$x>"',
    'x="<"; printf %s "$x{{ v }}>"',
    `printf %.0s%s "it's" '<{{ v }}>'`,
    `printf %.0s%s \\" "<{{ v }}>"`,
    'printf %s "$(printf "<%s>" {{ v }})"',
    'printf %s "$( (printf %s "<{{ v }}>") )"',
    'printf %s "$(printf "<"){{ v }}>"',
    `# it's {{ v }}\nprintf "<%s>" {{ v }}`,
    `: $# $((1 + (2))) a#; printf "<%s>" {{ v }}`,
    `: <<'END'\nit's\nEND\nprintf "<%s>" {{ v }}`,
    'case {{ v }} in {{ v }}) printf "<%s>" {{ v }};; esac',
  ])('a value stays literal in %j', async (run) => {
    const cases = await overRows(ROWS, { checks: [{ command: { run } }] });
    expect(outputsOf(cases.map(({ checks }) => checks[0].spec.run))).toEqual(
      VALUES.map((value) => `<${value}>`),
    );
  });

  test("so it does in setup and in a solution's commands, while its files get the plain value", async () => {
    const command = 'printf %s {{ v }}';
    const steps = [
      { tool: 'run_command', args: { command } },
      { tool: 'write_file', args: { path: 'a', content: '{{ v }}' } },
    ];
    const cases = await overRows(ROWS, { mode: 'coder', setup: [command], solution: { steps } });
    expect(outputsOf(cases.map(({ setup }) => setup[0]))).toEqual(VALUES);
    expect(outputsOf(cases.map(({ solution }) => solution.steps[0].args.command))).toEqual(VALUES);
    expect(cases.map(({ solution }) => solution.steps[1].args.content)).toEqual(VALUES);
  });

  test('a row can hold a whole command, for sh -c', async () => {
    const [{ setup }] = await overRows([{ v: "echo 'a  b' | tr a c" }], { setup: ['sh -c {{ v }}'] });
    expect(outputsOf(setup)).toEqual(['c  b\n']);
  });

  test.each([
    'echo `echo {{ v }}`',
    'echo \\{{ v }}',
    'echo $(( {{ v }} + 1 ))',
    `echo \${x:-{{ v }} }`,
    `echo "\${x:-"{{ v }}"}"`,
    "echo $'{{ v }}'",
    'cat <<END\n{{ v }}\nEND',
    'cat <<A <<-"B"\nA\n{{ v }}\n\tB',
    'cat <<{{ v }}',
  ])('no quoting is safe in %j, so it is refused', async (run) => {
    expect(await refusal(overRows([{ v: 'a' }], { setup: [run] }))).toMatch(
      /cannot be kept literal .* put the value in env/,
    );
  });

  test('a NUL is refused with its row', async () => {
    expect(await refusal(overRows([{ v: 'a\0b' }], { setup: ['echo {{ v }}'] }))).toContain(
      '(row at d.jsonl:1)',
    );
  });
});

describe('in a pattern or a glob', () => {
  const signal = new AbortController().signal;

  async function passes(checks, final, sandbox = undefined) {
    const evidence = {
      final,
      transcript: [],
      toolCalls: [],
      givenCalls: [],
      cost: 0,
      turns: 1,
      durationMs: 1,
    };
    const grade = await gradeChecks(checks, {
      evidence,
      sandbox,
      env: {},
      missingPrograms: [],
      redact: false,
      signal,
    });
    return grade.checks.map(({ passed }) => passed);
  }

  test.each([
    [{ regex: '\\A{{ v }}\\z' }, String],
    [{ json: { schema: { properties: { a: { pattern: '^{{ v }}$' } } } } }, (a) => JSON.stringify({ a })],
  ])('a value matches only itself in %j', async (check, answerWith) => {
    const cases = await overRows(ROWS.slice(0, 60), { checks: [check] });
    for (const [index, { checks }] of cases.entries()) {
      expect(await passes(checks, answerWith(VALUES[index]))).toEqual([true]);
      for (const other of ['a', 'aa', 'ab'])
        if (other !== VALUES[index]) expect(await passes(checks, answerWith(other))).toEqual([false]);
    }
  });

  test('a value is no range in a class', async () => {
    const [{ checks }] = await overRows([{ v: '^a-c]' }], { checks: [{ regex: '[{{ v }}]' }] });
    expect([await passes(checks, 'b'), await passes(checks, '-')]).toEqual([[false], [true]]);
  });

  test.each(['\\Q{{ v }}\\E', '\\{{ v }}'])('%s is refused', async (regex) => {
    expect(await refusal(overRows([{ v: 'd' }], { checks: [{ regex }] }))).toContain(
      'cannot be kept literal',
    );
  });

  test('a value names only its own file', async () => {
    const names = [
      '*.txt',
      'a?txt',
      '[ab].txt',
      '{a,b}.txt',
      '(a|b).txt',
      '!a',
      'a+b$^.txt',
      '@(a).txt',
      '"a".txt',
      'a\\b',
    ];
    const cases = await overRows(
      names.map((v) => ({ v })),
      { checks: [{ file_exists: '{{ v }}' }, { file_absent: '{{ v }}' }] },
    );
    const engine = await processEngine();
    onTestFinished(() => engine.close());
    const sandbox = await engine.open(
      { runId: 'r', trialId: 't', resources: {}, deadline: Date.now() + 600_000 },
      signal,
    );
    onTestFinished(async () => void (await sandbox.close()));
    await sandbox.write('a.txt', '');
    for (const [index, { checks }] of cases.entries()) {
      expect(await passes(checks, '', sandbox), names[index]).toEqual([false, true]);
      await sandbox.write(names[index], '');
      expect(await passes(checks, '', sandbox), names[index]).toEqual([true, false]);
    }
  });
});
