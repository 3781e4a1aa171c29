import type { Case } from '@evalq/core';
import { isInsideTrial } from '../schema/mcp-schema.ts';
import type { Task } from './task.ts';
import type { TaskConfig } from './task-schema.ts';
import { interpolate } from './variables.ts';

export function mcpServers(task: Task, { environment }: TaskConfig, services: Case['services']): Case['mcp'] {
  const servers: Case['mcp'] = {};
  for (const [index, server] of environment.mcp_servers.entries()) {
    const { name, transport, command, args, url = '', headers } = server;
    const refuse = (key: string) => (reason: string) =>
      task.refuse(`task.toml: environment.mcp_servers.${index}.${key}`, reason);
    if (Object.hasOwn(servers, name)) refuse('name')('two servers have one name');
    if (transport === 'stdio') {
      if (command) servers[name] = { command: [command, ...args] };
      else refuse('command')('stdio needs one');
      continue;
    }
    if (!isInsideTrial(url, services))
      refuse('url')("must be an http:// address of one of the task's own containers");
    const filled = Object.entries(headers).map(([header, value]) => [
      header,
      interpolate(value, task.context.env, refuse('headers')),
    ]);
    servers[name] = {
      url,
      transport: transport === 'sse' ? 'sse' : undefined,
      headers: Object.fromEntries(filled),
    };
  }
  return servers;
}
