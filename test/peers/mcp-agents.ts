// `npm run peer -- mcp-agents`: the real Claude Code and Codex use a case's MCP server, in both modes, under its
// policy. The models and the server are scripted.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentsImage } from '../agents/agents-image.ts';
import { runAgents } from '../agents/run-agents.ts';
import { ROOT, Scene } from '../support/scene.ts';

const image = await agentsImage();
const targets = {
  claude: { preset: 'claude-code', model: 'anthropic/claude-haiku-4-5', image },
  codex: { preset: 'codex', model: 'openai-responses/gpt-6.2-sol', image },
};
const server = readFileSync(join(ROOT, 'packages/trial/src/testing/shop-server.cjs'), 'utf8');
const cases = ['chat', 'coder'].map((mode) => ({
  id: mode,
  mode,
  prompt: 'Buy a lamp.',
  mcp: { shop: { command: ['node', '-e', server] } },
  policy: [{ pattern: 'cart_empty', action: 'deny' }],
  checks: [
    { command: { run: 'test "$(cat cart.txt)" = lamp' } },
    { tool_called: { tool: 'add', with: { item: 'lamp' } } },
  ],
}));

function script({ api, turn }) {
  const tool = ['add', 'cart_empty'][turn];
  if (!tool) return 'Bought.';
  const [name, args] = [`mcp__evalq__${tool}`, { item: 'lamp' }];
  // This model calls Codex's tools from a script, so only evalq's own server sees the calls.
  const call =
    api === 'anthropic'
      ? { name, args }
      : { name: 'exec', args: `text(await tools.${name}(${JSON.stringify(args)}))` };
  return { calls: [call] };
}

const scene = new Scene();
try {
  const { records } = await runAgents(scene, { script, targets, cases, args: ['--concurrency', 2] });
  for (const { target, key, status, error, transcript, tool_calls } of records) {
    console.log(target, key, status, error ?? '');
    const served = tool_calls
      .filter(({ name }) => name !== 'exec')
      .map(({ name, denied }) => [name, Boolean(denied)]);
    assert.deepEqual(
      [status, served],
      [
        'pass',
        [
          ['add', false],
          ['cart_empty', true],
        ],
      ],
      JSON.stringify(transcript.slice(-5)),
    );
  }
} finally {
  await scene.close();
}
