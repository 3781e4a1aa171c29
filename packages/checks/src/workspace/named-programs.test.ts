import { expect, it } from 'vitest';
import { namedPrograms } from './named-programs.ts';

it.each([
  ['go test ./... 2>&1 | tee "a; b" > log', ['go', 'tee']],
  ['A=b env C=d timeout 5 /usr/bin/make', ['env', 'timeout', '/usr/bin/make']],
  ['test "$(git log `date`)" = \'$(rm)\'', ['date', 'git', 'test']],
  ['if ! jq . a; then exit 1; fi # yq', ['jq', 'exit']],
  ['for f in a b; do ruff "$f"; done', ['ruff']],
  ["python3 - <<'END'\nimport os\nEND\nls", ['python3', 'ls']],
  ['check() { grep a b; }; check', ['grep']],
  ['./build/app; bin/tool; "$CC" a.c', []],
  ['. venv/bin/activate && pytest', []],
  ['$(echo cc) a.c; test $((a + (b << 1))) = 3\nls', ['echo', 'test', 'ls']],
  ['PATH=bin:$PATH tool', []],
])('%j needs %j', (line, programs) => {
  expect(namedPrograms(line)).toEqual(programs);
});
