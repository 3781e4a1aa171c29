// `npm run peer -- install <agents' image> <task image> <task image> [preset…]`: real agents, from /opt/agent of
// an image of yours, are laid over two other images and solve a task as root. Their models are scripted.
import assert from 'node:assert/strict';
import { APIS } from '@evalq/core';
import { KEY, runAgents } from '../agents/run-agents.ts';
import { Scene } from '../support/scene.ts';

const [image, first, second, ...chosen] = process.argv.slice(2);
assert.ok(second, 'Name an image with agents in /opt/agent/bin, and two task images.');

// The last part prints every process's environment, which goes back to the provider as a tool's result.
const SOLVE =
  'echo 42 > answer.txt && touch /etc/solved; cat /proc/[0-9]*/environ | tr "\\0" "\\n" | grep -i key';
const bash = (command) => ({ name: 'bash', args: { command } });
const PLAYS = {
  pi: { models: ['openai-chat/for-pi'], calls: [bash(SOLVE)] },
  'mini-swe-agent': {
    models: APIS.map((api) => `${api}/for-mini`),
    calls: [bash(SOLVE), bash('echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT')],
  },
  codex: { models: ['openai-responses/gpt-5.5'], calls: [{ name: 'exec_command', args: { cmd: SOLVE } }] },
  'claude-code': {
    models: ['anthropic/claude-haiku-4-5'],
    calls: [{ name: 'Bash', args: { command: SOLVE } }],
  },
};

const presets = chosen.length > 0 ? chosen : ['pi', 'mini-swe-agent'];
const install = { image, path: '/opt/agent' };
const targets = Object.fromEntries(
  presets.flatMap((preset) =>
    PLAYS[preset].models.map((model) => [`${preset} on ${model}`, { preset, model, install }]),
  ),
);
const cases = [first, second].map((own, index) => ({
  id: `task-${index + 1}`,
  mode: 'coder',
  image: own,
  run_as: 'root',
  workdir: '/app',
  prompt: '- Write 42 to answer.txt.',
  checks: [
    {
      reward: {
        run: 'test -e /etc/solved && grep -c 42 /app/answer.txt > /logs/reward',
        file: '/logs/reward',
      },
    },
  ],
}));

function script({ api, model, turn }) {
  const call = Object.values(PLAYS).find(({ models }) => models.includes(`${api}/${model}`)).calls[turn];
  return call ? { text: 'Working.', calls: [call] } : 'Done.';
}

const scene = new Scene();
try {
  const args = ['--allow-root', '--max-cost', 5, '--concurrency', 2, '--deadline', '30m'];
  const { code, report, records, provider } = await runAgents(scene, { script, targets, cases, args });
  for (const { target, key, status, error } of records) console.log(target, key, status, error ?? '');
  assert.equal(code, 0);
  assert.equal(report.budget.spent_usd, provider.bill().usd);
  const sent = JSON.stringify(provider.requests.map(({ messages }) => messages));
  assert.match(sent, /API_KEY=/);
  assert.ok(!sent.includes(KEY), "The provider's key was in a sandbox.");
  console.log(
    `All ${records.length} trials passed, the spend is the bill, and no process had the provider's key.`,
  );
} finally {
  await scene.close();
}
