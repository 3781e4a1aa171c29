import type { Case } from '@evalq/core';
import type { Task } from './task.ts';
import type { TaskConfig } from './task-schema.ts';
import { interpolate } from './variables.ts';

const OWN_HOSTS = ['localhost', '127.0.0.1', 'main'];

export function mcpServers(
  task: Task,
  { environment }: TaskConfig,
  services: Case['services'] = {},
): Case['mcp'] {
  const hosts = [
    ...OWN_HOSTS,
    ...Object.entries(services).flatMap(([name, { aliases = [] }]) => [name, ...aliases]),
  ];
  const servers: Case['mcp'] = {};
  for (const [
    index,
    { name, transport, command, args, url = '', headers },
  ] of environment.mcp_servers.entries()) {
    const refuse = (key: string) => (reason: string) =>
      task.refuse(`task.toml: environment.mcp_servers.${index}.${key}`, reason);
    if (transport === 'stdio') {
      if (command) servers[name] = { command: [command, ...args] };
      else refuse('command')('stdio needs one');
      continue;
    }
    const address = URL.canParse(url) ? new URL(url) : undefined;
    if (address?.protocol !== 'http:' || !hosts.some((host) => host.toLowerCase() === address.hostname))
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
