/** The share of the answer's sentences that stand in a retrieved passage. Citations are not sentences. */
export default function grade({ answer, context }) {
  const sentences = answer
    .replace(/\[\w+\]/g, '')
    .trim()
    .split(/(?<=[.!?])\s+/);
  const isSupported = (sentence) => sentence !== '' && context?.some(({ text }) => text.includes(sentence));
  const unsupported = sentences.filter((sentence) => !isSupported(sentence));
  return {
    score: 1 - unsupported.length / sentences.length,
    pass: unsupported.length === 0,
    reason: unsupported.map((sentence) => `No source says: ${sentence}`).join('\n'),
  };
}
