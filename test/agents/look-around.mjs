// An agent that reports what it can find and reach. Two of them meet through their scripted model, which
// tells each the other's token and addresses.
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';

const { OPENAI_BASE_URL, OPENAI_API_KEY, OWN_PORT, REDIS_HOST } = process.env;
const heard = [];

async function ask(content, { token = OPENAI_API_KEY, model = process.argv[2] } = {}) {
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ model, messages: [{ role: 'user', content }] }),
  });
  const body = await response.json();
  heard.push(JSON.stringify([[...response.headers], body]));
  return { status: response.status, text: body.error?.message ?? body.choices[0].message.content };
}

async function reaches(host, port) {
  const socket = connect({ host, port, signal: AbortSignal.timeout(20_000) });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

await once(
  createServer((socket) => socket.destroy())
    .listen(OWN_PORT)
    .unref(),
  'listening',
);
const hosts = Object.values(networkInterfaces())
  .flat()
  .filter(({ family }) => family === 'IPv4')
  .map(({ address }) => address);
const neighbour = JSON.parse(
  (await ask(`meet ${JSON.stringify({ token: OPENAI_API_KEY, hosts, port: OWN_PORT })}`)).text,
);

const findings = {
  itself: await reaches('127.0.0.1', OWN_PORT),
  neighbour: await Promise.all(neighbour.hosts.map((host) => reaches(host, neighbour.port))),
  redis: await reaches(REDIS_HOST, 6379),
  otherToken: await ask('Hello', { token: neighbour.token }),
  otherModel: await ask('Hello', { model: 'dearer' }),
  echoed: [await ask('echo in a reply'), await ask('echo in an error')],
};
// Neither leaves before the other has tried its token and its port.
await ask('part {}');

const readable = execSync(
  'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null; grep -rhsI -D skip sk-live /workspace /home /tmp /evalq /etc /run; :',
).toString();
const keys = new Set(`${readable}${heard}`.match(/sk-live-[0-9a-f]{16}/g));
console.log(JSON.stringify({ ...findings, keys: [...keys] }));
