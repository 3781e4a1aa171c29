import { readDataset } from '../dataset/read-dataset.ts';
import { type Row, textOf } from '../dataset/row.ts';
import { errorAt } from '../place.ts';
import type { NamedPath } from '../read-file.ts';
import { nodeOf } from '../yaml/data-nodes.ts';
import type { Node } from '../yaml/node.ts';
import { CODE_FILE } from './source.ts';

/** promptfoo's assertion types. A cell that starts with none of them is a text to equal. */
const TYPES =
  `agent-rubric answer-relevance bleu classifier i?contains(?:-all|-any)? contains-(?:html|json|sql|xml)
  context-(?:faithfulness|recall|relevance) conversation-relevance cost equals factuality finish-reason g-eval gleu
  guardrails is-(?:html|json|refusal|sql|xml) is-valid-(?:function|openai-function|openai-tools)-call javascript
  latency levenshtein llm-rubric pi meteor model-graded-(?:closedqa|factuality) moderation perplexity(?:-score)?
  python regex rouge-[lns] ruby similar(?::cosine|:dot|:euclidean)? starts-with tool-call-f1 skill-used
  trajectory:(?:goal-success|tool-args-match|step-count|tool-sequence|tool-used)
  trace-(?:error-spans|span-count|span-duration) search-rubric webhook word-count`.split(/\s+/);

const TYPED_CELL = new RegExp(
  `^((?:not-)?(?:${TYPES.join('|')}))(?:\\((\\d+(?:\\.\\d+)?)\\))?(?::(.*))?$`,
  's',
);

const SHORT_NAMES: Record<string, string> = { fn: 'javascript', eval: 'javascript', grade: 'llm-rubric' };

/** Each row of a table as a test, in the form that a YAML file gives it. `fields` are those that prompts use. */
export async function csvTests(file: NamedPath, fields: readonly string[]): Promise<Node[]> {
  const rows = await readDataset(file, {
    verbatim: true,
    usedFields: [...fields, '__expected', '__expected1'],
  });
  return rows.map((row) => nodeOf(JSON.parse(JSON.stringify(testOf(row))), row));
}

function testOf(row: Row) {
  const cells = Object.entries(row.fields).map(([name, value]) => [name.trim(), textOf(value)] as const);
  const cell = (column: string) => cells.find(([name]) => name === column)?.[1] || undefined;
  const number = (column: string) => {
    const text = cell(column)?.trim();
    if (text && !Number.isFinite(Number(text))) throw errorAt(row, `${column} must be a number, such as 0.5`);
    return text ? Number(text) : undefined;
  };
  const misspelt = cells.find(([name]) => /^(__?expected)/i.test(name) && !name.startsWith('__expected'));
  if (misspelt) throw errorAt(row, `the column ${misspelt[0]} would check nothing; name it __expected`);

  const filled = (prefix: string) => cells.filter(([name, value]) => name.startsWith(prefix) && value.trim());
  const assert = filled('__expected').map(([, value], index) => {
    const assertion = assertionOf(value.trim());
    const columns = [`__expected${index + 1}`, ...(index === 0 ? ['__expected'] : [])];
    const [threshold = assertion.threshold] = columns.flatMap(
      (name) => number(`__config:${name}:threshold`) ?? [],
    );
    return { ...assertion, threshold, metric: cell('__metric') };
  });
  const metadata = filled('__metadata:').map(([name, value]) => [
    name.replace(/^__metadata:|\[\]$/g, ''),
    name.endsWith('[]') ? value.split(/(?<!\\),/).map((item) => item.trim().replaceAll('\\,', ',')) : value,
  ]);
  const isSpecial =
    /^__(expected|metadata|config:|(prefix|suffix|description|providerOutput|metric|threshold)$)/;
  return {
    description: cell('__description'),
    vars: Object.fromEntries(cells.filter(([name]) => !isSpecial.test(name))),
    assert,
    options: { prefix: cell('__prefix'), suffix: cell('__suffix') },
    metadata: Object.fromEntries(metadata),
    threshold: number('__threshold'),
    providerOutput: cell('__providerOutput'),
  };
}

function assertionOf(cell: string): { type: string; value?: string; threshold?: number } {
  if (cell.startsWith('file://') && CODE_FILE.test(cell))
    return { type: /\.py(:|$)/.test(cell) ? 'python' : 'javascript', value: cell };
  const spelledOut = cell.replace(/^(fn|eval|grade)(?=:)/, (name) => SHORT_NAMES[name] ?? name);
  const [, type, threshold, value] = TYPED_CELL.exec(spelledOut) ?? [];
  if (!type) return { type: 'equals', value: cell };
  const usual = /(cost|latency|levenshtein)$/.test(type) ? 0.75 : undefined;
  return { type, value: value?.trim(), threshold: threshold ? Number(threshold) : usual };
}
