import type { McpServer } from '@evalq/core';
import { duration, environment, text } from '@evalq/core/fields';
import { z } from 'zod';
import { toArgv, writtenCommand } from './environment-schema.ts';
import { headers } from './fields.ts';
import { toolName } from './tool-schema.ts';

const server = z
  .strictObject({
    command: writtenCommand.describe(
      'A list of words, or a shell line, that starts the server in the workspace.',
    ),
    args: z.array(text).describe('More words for the command, as MCP clients write them.'),
    env: environment.describe("Variables for the command; they win over the case's."),
    url: text
      .refine(
        (url) => /^http:\/\//i.test(url) && URL.canParse(url),
        'must be an http:// address inside the trial, such as http://shop:8000/mcp',
      )
      .describe('Where it listens, in the sandbox or in a service. Without a url it speaks over stdio.'),
    transport: z.enum(['streamable-http', 'sse']).describe('With a url. Default: streamable-http.'),
    headers: headers.describe('Sent with each request to the url.'),
    tools: z.array(toolName).min(1, 'needs at least one name').describe('Offer only these of its tools.'),
    timeout: duration.describe('A call that takes longer means that the server hangs. Default 1m.'),
  })
  .partial()
  .superRefine((written, context) => {
    if (!written.command && !written.url)
      context.addIssue({ code: 'custom', message: 'needs a command or a url' });
    const needs = { args: 'command', env: 'command', transport: 'url', headers: 'url' } as const;
    for (const [key, needed] of Object.entries(needs)) {
      if (key in written && !written[needed])
        context.addIssue({ code: 'custom', path: [key], message: `is for a server with a ${needed}` });
    }
  })
  .transform(({ command, args, env, url, transport, headers, tools, timeout }): McpServer => {
    // Beside `args`, a command that is text is the program's name and not a shell line.
    const argv = command && (args ? [command, args].flat() : toArgv(command));
    return { command: argv || undefined, env, url, transport, headers, tools, timeout_ms: timeout };
  });

export const mcpServers = z.record(
  text.regex(/^[\w.-]+$/, 'a server name is letters, digits, ".", "_" and "-"'),
  server,
);

/** Whether the address is an http:// one of the sandbox or of one of its services. */
export function isInsideTrial(url: string, services: Record<string, { aliases?: string[] }> = {}): boolean {
  if (!URL.canParse(url)) return false;
  const { protocol, hostname } = new URL(url);
  const named = Object.entries(services).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  const hosts = ['localhost', '127.0.0.1', 'main', ...named];
  return protocol === 'http:' && hosts.some((host) => host.toLowerCase() === hostname);
}
