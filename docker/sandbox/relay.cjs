// Runs beside a sandbox, on its loopback, and carries each connection to the worker over stdin and stdout.
// HTTP/2 is the multiplexer: a connection is one stream, with flow control of its own.
const http2 = require('node:http2');
const net = require('node:net');
const { Duplex } = require('node:stream');

const MAX_CONNECTIONS = 256;

const link = Duplex.from({ readable: process.stdin, writable: process.stdout });
const session = http2.connect('http://worker', { createConnection: () => link, maxSessionMemory: 64 });
process.stdin.on('end', () => process.exit(0));
session.on('close', () => process.exit(0));

const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
  const stream = session.request({ ':method': 'POST', ':path': '/connection' });
  socket.pipe(stream).pipe(socket);
  socket.on('error', () => {}).on('close', () => stream.close(http2.constants.NGHTTP2_CANCEL));
  stream.on('error', () => socket.destroy()).on('close', () => socket.destroySoon());
});
server.maxConnections = MAX_CONNECTIONS;
server.listen(0, '127.0.0.1', () => {
  session.request({ ':path': '/listening', port: server.address().port }).resume();
});
