import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSuites } from '../load/load-suites.ts';
import { checkOf, firstCase, load, overRows, project, refusal, unpack } from '../testing/project.ts';

async function filesOf({ suites, blobs }) {
  const tar = await blobs.get(suites[0].cases[0].checks[0].spec.code.blob).read();
  return Object.keys(await unpack(tar)).map((name) => name.replace(/^grader-\w+\//, ''));
}

const NEIGHBOURS = {
  'grade.py': `import json, util as u\nfrom pkg.deep import x\nopen("words.txt"); open(f"{x}.csv"); trial["config"]
open(".env"); open("prod.env"); open("secrets.json"); open("link.txt")`,
  'util.py': 'from . import more\nDATA = Path(__file__).parent / "data"',
  ...{ 'more.py': '', 'pkg/deep.py': '', 'words.txt': '', 'de.csv': '', 'data/a.bin': '' },
  ...{ '.env': '', 'prod.env': '', 'secrets.json': '', 'data/.env.local': '', 'data/tls.key': '' },
  ...{ 'app.py': '', 'util.js': '', 'report.json': '', 'config/db.yaml': '', 'pkg/__pycache__/a.pyc': '' },
};

test('a grader takes the neighbours that it names, and no secret', async () => {
  const root = project({ 's.yaml': checkOf('script: grade.py'), ...NEIGHBOURS });
  symlinkSync('.env', join(root, 'link.txt'));
  expect(await filesOf(await loadSuites(['s.yaml'], root))).toEqual([
    'data/a.bin',
    'de.csv',
    'grade.py',
    'more.py',
    'pkg/deep.py',
    'util.py',
    'words.txt',
  ]);
});

test('`files` replaces that, and can reach above the grader', async () => {
  const files = { 'g/grade.js': 'import "./a.js"', 'g/a.js': '', 'shared/b.js': '', 'shared/.npmrc': '' };
  const loaded = await load(checkOf('script: {path: g/grade.js, files: [shared]}'), files);
  expect(await filesOf(loaded)).toEqual(['g/grade.js', 'shared/b.js']);
});

test('the fingerprint follows the grader, its neighbours and the row, and nothing else', async () => {
  const fingerprint = async (changes) =>
    (await firstCase(checkOf('any: [{script: grade.py}]'), { ...NEIGHBOURS, ...changes })).fingerprint;
  const plain = await fingerprint({});
  expect(await fingerprint({ 'app.py': 'new', 'report.json': 'new', 'out.md': 'new' })).toBe(plain);
  for (const name of ['grade.py', 'more.py', 'data/a.bin'])
    expect(await fingerprint({ [name]: '# new' })).not.toBe(plain);

  const [a, b] = await overRows([{ gold: 1 }, { gold: 2 }], { checks: [{ script: 'g.py' }] }, { 'g.py': '' });
  expect(a.fingerprint).not.toBe(b.fingerprint);
});

test.for([
  ['script: gone.py', /s\.yaml:\d.*gone\.py does not exist/],
  ['script: grade.sh', /must name a \.py/],
  ['script: {threshold: 0.5}', /needs path/],
  ['script: {path: g.py, threshold: 80}', /threshold/],
  ['script: {path: g.py, files: [.env]}', /\.env may hold a secret/],
  ['script: {path: g.py, files: [big]}', /over the limit of 32 MiB/],
  ['script: bad.ts', /bad\.ts is not valid TypeScript.*\(2:/],
])('%s is refused', async ([check, message]) => {
  const big = check.includes('big') ? Buffer.alloc(33 << 20) : '';
  const files = { 'g.py': '', '.env': '', 'bad.ts': '\nconst a: = 1', big };
  expect(await refusal(load(checkOf(check), files))).toMatch(message);
});
