// `npm run peer -- export <python>`: Harbor's own validator reads the ATIF, and pandas the CSV and the JSON Lines.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ANSWERS, awkwardRun } from '../support/awkward-run.ts';
import { ROOT, Scene } from '../support/scene.ts';

const [python] = process.argv.slice(2);
assert.ok(python, 'Name a Python, 3.12 or later, after `pip install harbor==0.25.0 pandas`.');

const OUTPUTS = { csv: 't.csv', jsonl: 't.jsonl', messages: 'm.jsonl', atif: 'atif' };

const READ = `
import glob, json, pandas
from harbor.utils.trajectory_validator import TrajectoryValidator

def errors(path):
    validator = TrajectoryValidator()
    validator.validate(path)
    return validator.get_errors()

table, lines = pandas.read_csv("t.csv"), pandas.read_json("t.jsonl", lines=True)
print(json.dumps({
    "atif": [errors(path) for path in glob.glob("atif/*.json")],
    "csv": table[["run_id", "key", "score", "final"]].round(9).fillna("").to_dict("list"),
    "jsonl": lines[["run_id", "key", "score", "final"]].round(9).fillna("").to_dict("list"),
    "conversations": len(pandas.read_json("m.jsonl", lines=True)),
}))`;

async function exportAndRead(scene, title) {
  for (const [format, out] of Object.entries(OUTPUTS))
    assert.equal((await scene.evalq('export', 'latest', '--format', format, '--out', out)).code, 0);
  const read = JSON.parse(execFileSync(python, ['-c', READ], { cwd: scene.directory, encoding: 'utf8' }));
  assert.ok(read.atif.length > 0);
  assert.deepEqual(read.atif.flat(), []);
  assert.deepEqual({ ...read.csv, final: undefined }, { ...read.jsonl, final: undefined });
  console.log(
    `${title}: Harbor accepts ${read.atif.length} trajectories; pandas reads ${read.csv.key.length} trials.`,
  );
  return read;
}

const scene = new Scene();
try {
  cpSync(join(ROOT, 'test/fixtures/released/format-1'), scene.path('.evalq'), { recursive: true });
  await exportAndRead(scene, 'A run of format 1');

  await awkwardRun(scene);
  await scene.evalq('run', '--model', 'scripted/m');
  const { atif, csv, jsonl, conversations } = await exportAndRead(scene, 'A new run, on a scripted model');
  assert.deepEqual([atif.length, csv.key.length, conversations], [7, 7, 6]);
  for (const { final } of [csv, jsonl])
    assert.ok(final.includes(ANSWERS.quoted) && final.includes(ANSWERS.long));
} finally {
  await scene.close();
}
