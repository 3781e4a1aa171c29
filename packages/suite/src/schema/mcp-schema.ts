import type { McpServer } from '@evalq/core';
import { duration, environment, text } from '@evalq/core/fields';
import { z } from 'zod';
import { command } from './environment-schema.ts';
import { toolName } from './tool-schema.ts';

const server = z
  .strictObject({
    command: command.describe('A list of words, or a shell line, that starts the server in the workspace.'),
    args: z.array(text).describe('More words for the command, as MCP clients write them.'),
    env: environment.describe("Variables for the command; they win over the case's."),
    url: text
      .refine(
        (url) => /^http:\/\//i.test(url) && URL.canParse(url),
        'must be an http:// address inside the trial, such as http://shop:8000/mcp',
      )
      .describe('Where it listens, in the sandbox or in a service. Without a url it speaks over stdio.'),
    transport: z.enum(['streamable-http', 'sse']).describe('With a url. Default: streamable-http.'),
    headers: z
      .record(
        text.regex(/^[\w-]+$/, 'is not a header name'),
        text.regex(/^[ -~]*$/, 'must be one line of ASCII'),
      )
      .describe('Sent with each request to the url.'),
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
  .transform(({ command: words, args, timeout, ...rest }): McpServer => {
    const { env, url, transport, headers, tools } = rest;
    return {
      command: words && withArguments(words, args),
      env,
      url,
      transport,
      headers,
      tools,
      timeout_ms: timeout,
    };
  });

/** Beside `args`, a command that is text is the program's name and not a shell line. */
function withArguments(words: string[], args: string[] | undefined): string[] {
  if (!args) return words;
  const isText = words.length === 3 && words[0] === '/bin/sh' && words[1] === '-c';
  return [...(isText ? words.slice(2) : words), ...args];
}

export const mcpServers = z.record(
  text.regex(/^[\w.-]+$/, 'a server name is letters, digits, ".", "_" and "-"'),
  server,
);
