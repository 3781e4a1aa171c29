// A scripted stand-in for a retrieval-augmented service: it finds a passage by shared words, and quotes it.
// It has three bugs on purpose, one for each of the suite's checks.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const PASSAGES = [
  { id: 'returns', text: 'You can return an item within 30 days of delivery.' },
  { id: 'refunds', text: 'A refund reaches your card within 5 working days.' },
  { id: 'shipping', text: 'Standard shipping costs €4.90, and is free above €50.' },
  { id: 'express', text: 'Express orders placed before 14:00 arrive the next day.' },
  { id: 'warranty', text: 'Every lamp has a warranty of 2 years.' },
  { id: 'support', text: 'Support answers the phone from Monday to Friday.' },
];

const wordsOf = (text) => text.toLowerCase().match(/\p{L}{4,}/gu) ?? [];

function answer(question) {
  const asked = new Set(wordsOf(question));
  const overlap = ({ text }) => wordsOf(text).filter((word) => asked.has(word)).length;
  // Retrieval knows no synonyms, and takes the first passage when nothing matches.
  const [found] = PASSAGES.toSorted((a, b) => overlap(b) - overlap(a));
  // It makes up a promise to a customer who is in a hurry.
  const promise = asked.has('urgent') ? ' We guarantee it.' : '';
  // It forgets to cite its source when the question is about a price.
  const citation = asked.has('much') ? '' : ` [${found.id}]`;
  return { answer: found.text + promise + citation, sources: [found] };
}

const { BOT_TOKEN, PORT = 9000 } = process.env;
if (!BOT_TOKEN) throw new Error('Set BOT_TOKEN to the token that clients must send.');

const server = createServer(async (request, response) => {
  const reply = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (request.headers.authorization !== `Bearer ${BOT_TOKEN}`) return reply(401, { error: 'wrong token' });
  const body = await json(request).catch(() => undefined);
  if (typeof body?.message !== 'string') return reply(400, { error: 'send {"message": "…"}' });
  reply(200, answer(body.message));
});

server.listen(PORT, '127.0.0.1', () =>
  console.error(`Listening on http://127.0.0.1:${server.address().port}/chat`),
);
