// An agent that keeps 50 requests open for ever, whatever it is told.
const body = JSON.stringify({
  model: process.argv[2],
  messages: [{ role: 'user', content: 'More.' }],
  max_tokens: 1_000_000,
  stream: process.argv[3] === 'stream',
});

async function loop() {
  for (;;) {
    await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
      body,
    })
      .then((response) => response.text())
      .catch(() => {});
  }
}

await Promise.all(Array.from({ length: 50 }, loop));
