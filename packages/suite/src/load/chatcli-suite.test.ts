import { expect, test } from 'vitest';
import { planRun } from '../plan/plan-run.ts';
import { load, unpack } from '../testing/project.ts';

const CHATCLI_KINDS =
  'contains not_contains equals regex not_regex json file_exists file_absent file_contains file_regex command ' +
  'tool_called tool_not_called max_cost_usd max_turns max_duration judge';

import { loadConfig } from './load-config.ts';

// Uses every key that `chatcli eval` reads.
const SUITE = String.raw`
name: invoices
description: A small billing tool.
judge: {provider: CLAUDEAI, model: claude-haiku-4-5}
defaults:
  mode: coder
  timeout: 1m30s
  trials: 2
  pass_policy: majority
  env: {TZ: UTC, RETRIES: 3}
  policy:
    - {pattern: "@coder", action: allow}
    - {pattern: "@coder exec curl", action: deny}
  setup: [git init -q]
  checks:
    - {name: no apology, not_contains: sorry, ignore_case: true, weight: 0.5}
cases:
  - id: round-totals
    description: Rounds to cents.
    tags: [billing, Go]
    prompt: Totals are off by a cent. Mend that.
    fixture: fixtures/billing
    files:
      NOTES.md: Round half up.
      go.mod: !file testdata/go.mod
    setup: [git add .]
    timeout: 200
    trials: 4
    pass_policy: any
    env: {RETRIES: 0}
    policy:
      - {pattern: "@coder git-diff", action: allow}
      - {pattern: "@coder write go.mod", action: ask}
    checks:
      - file_exists: total.go
      - file_absent: total.go.bak
      - file_contains: {path: total.go, text: math.Round}
      - file_regex: {path: total.go, text: '(?m)^func Total\('}
      - command: {run: grep -c TODO total.go, expect_exit: 1, contains: 0, timeout: 500ms}
      - tool_called: "@coder patch"
      - tool_not_called: "@websearch"
      - max_cost_usd: 0.25
      - max_turns: 8
      - max_duration: 1h
  - id: quote.v2
    mode: chat
    prompt: Quote three hours at 40.50, as JSON.
    checks:
      - contains: 121.50
      - regex: '(?P<key>"total")'
      - not_regex: (?i)\Aas an
      - json: {require_keys: [total]}
      - json: {}
      - judge: {rubric: The total is right., reference: 121.50, threshold: 0.9, samples: 3}
  - id: vat
    mode: chat
    skip: waiting for the new rates
    prompt: What is the VAT on 100?
    checks:
      - equals: 20
`;

test("a suite with every key of ChatCLI's format loads and plans", async () => {
  const loaded = await load(SUITE, {
    'fixtures/billing/total.go': 'package billing',
    'testdata/go.mod': 'module billing',
  });
  const { plan, blobs } = await planRun({
    loaded,
    config: await loadConfig(undefined, '/nowhere'),
    options: { provider: 'GOOGLEAI', model: ['m'], sandbox: 'auto', gate: {} },
    defaultModel: () => undefined,
  });
  const [coder, chat, skipped] = plan.cases;

  expect(plan).toMatchObject({
    suites: ['invoices'],
    judge: { provider: 'anthropic', model: 'claude-haiku-4-5' },
    targets: [{ name: 'gemini/m' }],
  });
  expect(coder).toMatchObject({
    mode: 'coder',
    timeout_ms: 200_000,
    trials: 4,
    pass_policy: 'any',
    env: { TZ: 'UTC', RETRIES: '0' },
    setup: ['git init -q', 'git add .'],
    files: { 'NOTES.md': 'Round half up.', 'go.mod': 'module billing' },
    policy: [{ action: 'allow' }, { action: 'ask' }],
  });
  expect(coder.checks[4].spec).toEqual({
    run: 'grep -c TODO total.go',
    expect_exit: 1,
    contains: '0',
    timeout: 500,
  });
  expect(Object.keys(await unpack(await blobs.get(coder.fixture).read()))).toEqual(['total.go']);
  expect(chat).toMatchObject({ mode: 'chat', timeout_ms: 90_000, trials: 2, pass_policy: 'majority' });
  expect(chat.checks.slice(-2)).toEqual([
    {
      kind: 'judge',
      weight: 1,
      spec: { rubric: 'The total is right.', reference: '121.50', threshold: 0.9, samples: 3 },
    },
    { kind: 'not_contains', spec: 'sorry', name: 'no apology', ignore_case: true, weight: 0.5 },
  ]);
  expect(skipped.skip).toBe('waiting for the new rates');
  expect(new Set(plan.cases.flatMap(({ checks }) => checks.map(({ kind }) => kind)))).toEqual(
    new Set(CHATCLI_KINDS.split(' ')),
  );
});
