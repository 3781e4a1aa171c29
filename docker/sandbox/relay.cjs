// Runs beside a sandbox, on its loopback, and carries connections to and from the worker over stdin and stdout.
// HTTP/2 is the multiplexer: a connection is one stream, with flow control of its own. Only this side can open
// a stream, so the worker asks for what it wants on the first one, a JSON line at a time.
const http2 = require('node:http2');
const net = require('node:net');
const { createInterface } = require('node:readline');
const { Duplex } = require('node:stream');

const MAX_CONNECTIONS = 256;
const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true };

const link = Duplex.from({ readable: process.stdin, writable: process.stdout });
const session = http2.connect('http://worker', { createConnection: () => link, maxSessionMemory: 64 });
process.stdin.on('end', () => process.exit(0));
session.on('close', () => process.exit(0));

function carry(id, socket) {
  const stream = session.request({ ':method': 'POST', ':path': '/connection', id });
  socket.pipe(stream).pipe(socket);
  // After a clean end the stream may still have data to send, and then closes by itself.
  const onClose = (failed) =>
    (failed || !socket.readableEnded) && stream.close(http2.constants.NGHTTP2_CANCEL);
  socket.on('error', () => {}).on('close', onClose);
  stream.on('error', () => socket.destroy()).on('close', () => socket.destroySoon());
}

function listen(id) {
  const server = net.createServer(SOCKET_OPTIONS, (socket) => carry(id, socket));
  server.maxConnections = MAX_CONNECTIONS;
  server.listen(0, '127.0.0.1', () => {
    session.request({ ':path': '/listening', id, port: server.address().port }).resume();
  });
}

// A server that listens on "localhost" may have taken either address.
function connect(id, port, [host, ...others] = ['127.0.0.1', '::1']) {
  const onError = () =>
    others.length > 0 ? connect(id, port, others) : session.request({ ':path': '/refused', id }).resume();
  const socket = net.connect({ ...SOCKET_OPTIONS, host, port }, () =>
    carry(id, socket.off('error', onError)),
  );
  socket.once('error', onError);
}

createInterface({ input: session.request({ ':path': '/requests' }) }).on('line', (line) => {
  const { id, port } = JSON.parse(line);
  if (port) connect(id, port);
  else listen(id);
});
