import { expect, it } from 'vitest';
import { matchesTool } from './matches-tool.ts';

it.each([
  ['@coder', 'read_file', { path: 'a' }, true],
  ['@coder', 'search', {}, false],
  ['@coder write', 'patch_file', { path: 'a' }, false],
  ['@CODER  exec Git   push', 'run_command', { command: ' git push origin' }, true],
  ['@coder exec push', 'run_command', { command: 'git push' }, false],
  ['run_command git', 'run_command', { command: 'git log' }, true],
  ['run', 'run_command', { command: 'ls' }, false],
  ['write_file src/', 'write_file', { path: '/workspace/lib/../src/a' }, true],
  ['write_file ./src', 'write_file', { path: 'src/a' }, true],
  ['write_file src/', 'write_file', { path: 'src/../a' }, false],
  ['write_file src/', 'write_file', { command: 'ls', path: 'src/a' }, true],
  ['write_file', 'write_file', '{"path": ', true],
  ['refund {"id":7', 'refund', { id: 7, to: 'Ana' }, true],
  ['refund {"id": 7, "to"', 'refund', { id: 7, to: 'Ana' }, true],
  ['refund 7', 'refund', { id: 7, to: 'Ana' }, true],
  ['refund 8', 'refund', { id: 7, to: 'Ana' }, false],
  ['@coder', 'edit', { path: 'a' }, false],
  ['run_command', 'bash', { command: 'ls' }, false],
  ['edit', 'edit', { path: 'a' }, true],
])("%j against a model's %s %j: %s", (pattern, name, args, expected) => {
  expect(matchesTool(pattern, { name, args })).toBe(expected);
});

it.each([
  ['@coder exec rm', 'Bash', { command: 'rm a' }, true],
  ['run_command rm', 'shell', { command: ['bash', '-lc', 'rm a'] }, true],
  ['write_file src/', 'Write', { file_path: '/workspace/src/a' }, true],
  ['write_file', 'edit', { path: 'a' }, false],
  ['@coder patch', 'edit', { path: 'a' }, true],
  ['bash', 'bash', { command: 'ls' }, true],
  ['@coder exec go test', '@coder', { cmd: 'exec', args: { cmd: 'go test ./...' } }, true],
  ['@coder read main.go', '@coder', 'read --file main.go', true],
  ['@coder search', '@coder', { cmd: 'search' }, true],
  ['@coder write', '@coder', { cmd: 'read' }, false],
])("%j against an agent's %s %j: %s", (pattern, name, args, expected) => {
  expect(matchesTool(pattern, { name, args }, true)).toBe(expected);
});
