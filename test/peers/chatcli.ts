// `npm run peer -- chatcli <image>`: the real ChatCLI, from an image of yours, on the starter suite. Its model is scripted.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { runAgents } from '../agents/run-agents.ts';
import { ROOT, Scene } from '../support/scene.ts';

const [image] = process.argv.slice(2);
assert.ok(image, 'Name an image that has chatcli, sh and node on its PATH.');

const STARTER = join(ROOT, 'suites/starter.yaml');
const DASHED = { id: 'dashed', prompt: '--version', solution: 'Hello.', checks: [{ equals: 'Hello.' }] };
const cases = [...parse(readFileSync(STARTER, 'utf8'), { logLevel: 'error' }).cases, DASHED];

const SUBCOMMANDS = {
  read_file: ({ path }) => ({ cmd: 'read', args: { file: path } }),
  write_file: ({ path, content }) => ({ cmd: 'write', args: { file: path, content } }),
  patch_file: ({ path, old, new: replace }) => ({ cmd: 'patch', args: { file: path, search: old, replace } }),
  run_command: ({ command }) => ({ cmd: 'exec', args: { cmd: command } }),
};

/** Plays each case's solution, in the text protocol that ChatCLI teaches its model. */
function script({ messages }) {
  // Over Responses it sends the whole conversation as one message.
  const sent = messages.map(({ text }) => text).join('\n');
  const { solution } = cases.find(({ prompt }) => sent.includes(prompt.split('\n')[0]));
  const step = solution.steps?.[sent.split('</tool_output>').length - 1];
  if (!step) return solution.answer ?? solution;
  const args = JSON.stringify(SUBCOMMANDS[step.tool](step.args));
  return `<reasoning>1. Take the next step.</reasoning>\n<tool_call name="@coder" args='${args}' />`;
}

const scene = new Scene();
try {
  scene.write('dashed.yaml', { cases: [DASHED] });
  const target = (model) => ({ preset: 'chatcli', model, image });
  const { code, report, records, provider } = await runAgents(scene, {
    script,
    targets: { chat: target('openai-chat/gpt-4o-mini'), responses: target('openai-responses/gpt-5.5') },
    args: [STARTER, 'dashed.yaml', '--trials', 1, '--max-cost', 5],
  });
  for (const { target, id, trials } of report.cases) {
    const [{ status, error, final }] = trials;
    console.log(target, id, status, JSON.stringify(error ?? final));
  }
  assert.equal(code, 0);
  assert.equal(report.budget.spent_usd, provider.bill().usd);
  console.log(`All ${records.length} trials passed, and the reported spend is the scripted provider's bill.`);
} finally {
  await scene.close();
}
