import { NOT_IMPORTED } from '../lint/case-warnings.ts';
import { BUILT_IN_TARGETS } from '../schema/config-schema.ts';
import type { WrittenCheck } from './assertions/built-in-checks.ts';
import type { Notes } from './notes.ts';
import type { Candidate } from './providers.ts';
import type { Prompt } from './read-prompts.ts';
import type { Test } from './read-tests.ts';
import { dataOf } from './source.ts';
import type { Vars } from './templates/nunjucks.ts';
import type { Message } from './templates/render-prompt.ts';
import { resolveTexts, Text } from './templates/text.ts';
import { uniqueName } from './unique-name.ts';

/** One combination of a test's vars. */
export interface TestRow {
  test: Test;
  vars: Vars;
  /** Absent for a prompt that cannot be rendered with these vars. */
  chats: Map<Prompt, Message[]>;
  checks: WrittenCheck[];
  losses: string[];
}

type Keys = Record<string, unknown>;

const ANY_ANSWER = { name: 'no assertions', regex: '\\A' };
const NO_ANSWER = { name: 'not carried over', regex: '\\b\\B' };

/** Several prompts become targets, so that they are compared on the same cases, if a target can hold each of them. */
export function layOut(prompts: Prompt[], candidates: Candidate[], rows: TestRow[], notes: Notes) {
  const promptNames = new Set<string>();
  const names = prompts.map(({ label }, index) => uniqueName(label ?? `prompt-${index + 1}`, promptNames));
  const targetNames = new Set<string>(BUILT_IN_TARGETS);
  const targets: Record<string, Keys> = {};
  const isPaired =
    prompts.length > 1 && candidates.length > 0 && prompts.every((one) => fitsTarget(one, rows));

  if (isPaired) {
    const settings = prompts.map((prompt, index) => moveToTarget(prompt, `prompt_${index + 1}`, rows));
    for (const candidate of candidates) {
      if (!prompts.some((prompt) => isGiven(prompt, candidate)))
        notes.add('lost', candidate.place, 'a provider whose choice of prompts matches none');
      for (const [index, prompt] of prompts.entries())
        if (isGiven(prompt, candidate))
          targets[uniqueName(`${candidate.name}-${names[index]}`, targetNames)] = {
            ...candidate.target,
            ...settings[index],
          };
    }
    return { targets, ...withSharedChecks(casesOf(rows, () => settings[0]?.prompt)) };
  }

  for (const candidate of candidates) {
    if (prompts.some((prompt) => !isGiven(prompt, candidate)))
      notes.add('lost', candidate.place, "a provider's choice of prompts: it gets all; choose with --filter");
    targets[uniqueName(candidate.name, targetNames)] = candidate.target;
  }
  const cases = prompts.flatMap((prompt, index) => {
    if (prompts.length > 1)
      notes.add('changed', prompt.place, 'each prompt has cases of its own, and not a target');
    const promptOf = ({ chats }: TestRow) => {
      const chat = chats.get(prompt);
      return resolveTexts(chat?.length === 1 ? chat[0]?.content : chat, 'template');
    };
    return casesOf(rows, promptOf, prompts.length > 1 ? names[index] : undefined);
  });
  return { targets, ...withSharedChecks(cases) };
}

function isGiven({ names }: Prompt, { prompts }: Candidate): boolean {
  const fits = (name: string, wanted: string) =>
    name === wanted || name.startsWith(wanted.endsWith('*') ? wanted.slice(0, -1) : `${wanted}:`);
  return prompts?.some((wanted) => names.some((name) => fits(name, wanted))) ?? true;
}

/** A target has one message from the user, and a system prompt that is the same for every row. */
function fitsTarget(prompt: Prompt, rows: readonly TestRow[]): boolean {
  const openings = rows.flatMap(({ chats }) =>
    chats.has(prompt) ? [chats.get(prompt)?.slice(0, -1) ?? []] : [],
  );
  const systems = new Set(openings.map((opening) => opening[0]?.content.value));
  return systems.size === 1 && openings.flat().every(({ role }) => role === 'system');
}

/** The target's `system` and `prompt`. If no single template fits every row, each row gets its prompt as a new field. */
function moveToTarget(prompt: Prompt, usualField: string, rows: readonly TestRow[]) {
  const asked = rows.map(({ chats }) => chats.get(prompt)?.at(-1)?.content);
  const templates = new Set(asked.map((text) => text?.template));
  const [opening] = rows.flatMap(({ chats }) => chats.get(prompt)?.slice(0, -1) ?? []);
  const system = opening?.content.value;
  if (templates.size === 1 && asked[0]?.parts[1]) return { system, prompt: asked[0].template };

  const field = uniqueName(usualField, new Set(rows.flatMap(({ vars }) => Object.keys(vars))));
  for (const [index, row] of rows.entries())
    row.vars = { ...row.vars, [field]: asked[index]?.value ?? NO_ANSWER.name };
  return { system, prompt: new Text('', ['', field, '']).template };
}

/** Neighbouring rows that differ only in their vars share a case. */
function casesOf(rows: readonly TestRow[], promptOf: (row: TestRow) => unknown, promptName?: string) {
  const ids = new Set<string>();
  const cases: (Keys & { checks: unknown[]; dataset: { rows: Vars[] } })[] = [];
  let previous = '';
  for (const [index, row] of rows.entries()) {
    const { test, vars, losses, checks } = row;
    const tags = [...test.metadata].flatMap(([name, node]) =>
      [dataOf(node)].flat().flatMap((value) => (typeof value === 'object' ? [] : `${name}=${value}`)),
    );
    if (promptName) tags.push(promptName);
    const decides = checks.some(({ gate }) => gate !== false);
    const added = losses.length > 0 ? [NO_ANSWER] : decides ? [] : [ANY_ANSWER];
    const keys = {
      ...Object(
        resolveTexts(
          {
            description: test.description,
            skip: losses.length > 0 ? `${NOT_IMPORTED}: ${[...new Set(losses)].join('; ')}` : undefined,
            tags: tags.length > 0 ? tags : undefined,
            trials: dataOf(test.options.get('repeat')),
          },
          'template',
        ),
      ),
      prompt: promptOf(row) ?? NO_ANSWER.name,
      checks: [...checks, ...added].map((check) => resolveTexts(check, 'template')),
    };
    const text = JSON.stringify(keys);
    if (text !== previous) {
      const title = test.description?.match(/\w/) ? test.description : `test-${index + 1}`;
      cases.push({ id: uniqueName([promptName, title].join(' '), ids), ...keys, dataset: { rows: [] } });
    }
    previous = text;
    cases.at(-1)?.dataset.rows.push(vars);
  }
  return cases;
}

/** The checks that every case opens with, as those of `defaultTest` do, are written once. */
function withSharedChecks(cases: { checks: unknown[] }[]) {
  const opening = cases.length > 1 ? (cases[0]?.checks ?? []) : [];
  const differs = opening.findIndex((check, index) =>
    cases.some(({ checks }) => JSON.stringify(checks[index]) !== JSON.stringify(check)),
  );
  const shared = differs < 0 ? opening : opening.slice(0, differs);
  return {
    sharedChecks: shared.length > 0 ? shared : undefined,
    cases: cases.map((one) => ({
      ...one,
      checks: one.checks.length > shared.length ? one.checks.slice(shared.length) : undefined,
    })),
  };
}
