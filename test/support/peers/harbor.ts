import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { Child } from '../child.ts';
import { installFromPyPi } from './python-peers.ts';

/** Installs Harbor outside the project if need be, and gives the function that runs a scene's tasks as a named job. */
export async function installHarbor() {
  const program = await installFromPyPi('harbor', ['harbor==0.25.0']);
  return (scene, job, args) => {
    const options = { cwd: scene.directory, env: { ...scene.env, HARBOR_TELEMETRY: 'off' } };
    return new Child(program, ['run', '-o', 'jobs', '--job-name', job, '--yes', ...args.map(String)], options)
      .done;
  };
}

/** Each trial of a finished job, with its rewards or else its error. */
export function harborTrials(scene, job) {
  const entries = readdirSync(scene.path(`jobs/${job}`), { withFileTypes: true });
  const trials = entries
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => scene.json(`jobs/${job}/${name}/result.json`));
  assert.ok(trials.length > 0, `Harbor's job ${job} has no trials`);
  return trials.map(({ task_id, verifier_result, exception_info }) => ({
    task: basename(task_id.path),
    rewards: verifier_result?.rewards ?? exception_info?.exception_message.slice(-300),
  }));
}
