// `npm run peer -- mcp <directory> [name…]`: MCP servers that others wrote, 16 trials at once over each transport.
// The model is scripted. Fill the directory first, with the Python version of the default image:
//   npm install --prefix node @modelcontextprotocol/server-everything @modelcontextprotocol/server-memory
//   pip install --target python excel-mcp-server
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { Scene } from '../support/scene.ts';

const [directory, ...chosen] = process.argv.slice(2);
assert.ok(directory, 'Name the directory that the servers are installed in.');

const TRIALS = 16;
const image = 'evalq-peer-mcp:local';
const dockerfile = `FROM evalq-base:local
COPY . /opt/mcp
RUN python3 -m compileall -q /opt/mcp/python || true
ENV PYTHONPATH=/opt/mcp/python`;
execFileSync('docker', ['build', '--quiet', '--network', 'none', '--tag', image, '--file', '-', directory], {
  input: dockerfile,
});

const node = (name, ...args) => [
  'node',
  `/opt/mcp/node/node_modules/@modelcontextprotocol/${name}/dist/index.js`,
  ...args,
];
const excel = (...args) => ['python3', '-m', 'excel_mcp', ...args, '--allow-dir', '/tmp'];

// Each trial writes a mark of its own, waits until all have, and reads. `sees` is what it must then be told.
const everything = {
  write: () => [
    ['toggle-simulated-logging', {}],
    ['get-tiny-image', {}],
    ['get-sum', { a: 'one' }],
  ],
  read: ['toggle-simulated-logging', {}],
  sees: () => /^Stopped/,
  images: 1,
  errors: 1,
};
const memory = {
  write: (name) => [['create_entities', { entities: [{ name, entityType: 'mark', observations: [] }] }]],
  read: ['read_graph', {}],
  sees: (mark) => new RegExp(mark),
};
const sheet = { path: '/tmp/book.xlsx', sheet: 'Sheet1' };
const workbook = {
  write: (mark) => [
    ['create_workbook', { path: sheet.path }],
    ['write_range', { ...sheet, at: 'A1', rows: [[mark]] }],
  ],
  read: ['read_range', sheet],
  sees: (mark) => new RegExp(mark),
};
const exists = (path) => [{ command: { run: `test -s ${path}` } }];

const PEERS = {
  'everything-stdio': [everything, { mcp: { s: { command: node('server-everything', 'stdio') } } }],
  'everything-http': [
    everything,
    {
      services: { s: { image, command: node('server-everything', 'streamableHttp') } },
      mcp: { s: { url: 'http://s:3001/mcp' } },
    },
  ],
  'everything-sse': [
    everything,
    {
      mcp: {
        s: { command: node('server-everything', 'sse'), url: 'http://localhost:3001/sse', transport: 'sse' },
      },
    },
  ],
  'memory-stdio': [
    memory,
    {
      mcp: { s: { command: node('server-memory'), env: { MEMORY_FILE_PATH: '/workspace/graph' } } },
      checks: exists('graph'),
    },
  ],
  'excel-stdio': [workbook, { mcp: { s: { command: excel('stdio') } }, checks: exists(sheet.path) }],
  'excel-http': [
    workbook,
    {
      mcp: { s: { command: excel('streamable-http', '--port', '8000'), url: 'http://localhost:8000/mcp' } },
      checks: exists(sheet.path),
    },
  ],
};

async function check(scene, id, { write, read, sees, images = 0, errors = 0 }, keys) {
  const trials = Number(process.env.TRIALS ?? TRIALS);
  let [marks, arrived, release] = [0, 0, () => {}];
  const allHaveWritten = new Promise((resolve) => {
    release = resolve;
  });
  async function script({ turn, messages }) {
    const calls = (list) => list.map(([name, args]) => ({ name, args }));
    if (turn === 0) return { text: `mark-${++marks}-`, calls: calls(write(`mark-${marks}-`)) };
    if (turn === 2) return messages.at(-1).text;
    if (++arrived === trials) release();
    await allHaveWritten;
    return { calls: calls([read]) };
  }
  await scene.scripted(script);
  const defaults = {
    image,
    trials,
    setup_timeout: '10m',
    timeout: '20m',
    checks: [{ tool_called: read[0] }],
  };
  scene.write('suites/s.yaml', { defaults, cases: [{ id, prompt: 'Go.', ...keys }] });
  const { report } = await scene.report(
    'run',
    '--model',
    'scripted/m',
    '--concurrency',
    trials,
    '--deadline',
    '10m',
  );

  const stored = await scene.trials(report.run_id);
  assert.equal(stored.length, trials);
  for (const { record, evidence } of stored) {
    assert.equal(record.status, 'pass', record.error);
    const mark = evidence.messages.find(({ role }) => role === 'assistant').text;
    assert.match(evidence.final, sees(mark));
    assert.ok((evidence.final.match(/mark-\d+-/g) ?? []).every((seen) => seen === mark));
    assert.equal(evidence.messages.flatMap((message) => message.images ?? []).length, images);
    assert.equal(evidence.messages.filter(({ is_error }) => is_error).length, errors);
  }
  console.log(`${id}: ${trials} trials at once, and each saw only its own state`);
}

for (const id of chosen.length > 0 ? chosen : Object.keys(PEERS)) {
  const scene = new Scene();
  await check(scene, id, ...PEERS[id]).finally(() => scene.close());
}
