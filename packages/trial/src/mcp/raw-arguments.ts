// A model's arguments reach the server as it wrote them. Parsed and written out again, a 19-digit id would be
// rounded and 1.0 would become 1. So the SDK is given a stand-in, which each transport replaces as it sends.

export function rawArguments(json: string): Record<string, unknown> {
  // In valid JSON a line break can only stand between tokens.
  return { $raw: Buffer.from(json.trim().replace(/[\r\n]/g, ' ') || '{}').toString('base64') };
}

export function withRawArguments(message: string): string {
  return message.replace(/\{"\$raw":"([^"]*)"\}/, (_, encoded: string) =>
    Buffer.from(encoded, 'base64').toString(),
  );
}
