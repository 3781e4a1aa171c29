import { spawn } from 'node:child_process';
import { until } from './until.ts';

/** A process of the test's own, with what it has printed so far. */
export class Child {
  stdout = '';
  stderr = '';
  ended = false;
  process;
  /** Resolves to `{ code, stdout, stderr }`; `code` is the signal's name where one killed it. */
  done;

  constructor(program, args, options = {}) {
    this.process = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
    for (const name of ['stdout', 'stderr']) {
      this.process[name]?.setEncoding('utf8').on('data', (text) => {
        this[name] += text;
      });
    }
    this.done = new Promise((resolve, reject) => {
      this.process.on('error', reject).on('close', (code, signal) => {
        this.ended = true;
        resolve({ code: code ?? signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  /** Gives the match once stderr or stdout has one. */
  says(pattern) {
    const explain = () => `${pattern} in:\n${this.stderr.slice(-3000)}${this.stdout.slice(-3000)}`;
    return until(() => {
      const match = pattern.exec(this.stderr) ?? pattern.exec(this.stdout);
      if (!match && this.ended) throw new Error(`It ended without ${explain()}`);
      return match;
    }, explain);
  }

  signal(name) {
    this.process.kill(name);
  }

  end(signal = 'SIGKILL') {
    this.signal(signal);
    return this.done;
  }
}
