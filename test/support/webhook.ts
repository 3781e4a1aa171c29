import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const WEBHOOK_TOKEN = 'T0KEN-of-the-webhook';

/** A scripted webhook. `answer` gives each request's status, `[status, headers, body]`, or `'hang'`. */
export async function startWebhook(answer = () => 200) {
  const webhook = { answer, requests: [], delivered: [] };
  const server = createServer(async (request, response) => {
    const received = { path: request.url, headers: request.headers, body: JSON.parse(await text(request)) };
    webhook.requests.push(received);
    const [status, headers, body = 'ok'] = [await webhook.answer(received)].flat();
    if (status === 200) webhook.delivered.push(received);
    if (status !== 'hang') response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(webhook, {
    url: `http://127.0.0.1:${server.address().port}/services/${WEBHOOK_TOKEN}`,
  });
}
