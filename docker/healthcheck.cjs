// Exits 0 while the service in this container says that it is healthy.
const port = process.env.EVALQ_LISTEN.split(':').at(-1);
require('node:http')
  .get(`http://127.0.0.1:${port}/healthz`, ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1))
  .on('error', () => process.exit(1));
