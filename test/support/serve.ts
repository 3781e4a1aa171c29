import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Serves JSON on loopback until the test ends, and gives the URL. A `status` in what `handle` gives is the HTTP status. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    const { status = 200, ...body } = await handle(await json(request), request.headers);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/chat`;
}
