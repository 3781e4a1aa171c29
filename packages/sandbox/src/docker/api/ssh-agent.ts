import { spawn } from 'node:child_process';
import { Agent } from 'node:http';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { CappedOutput } from '../../util/capped-output.ts';

/**
 * Reaches a remote engine as `docker` does: each connection is the system's `ssh` running `docker system
 * dial-stdio` there. So ~/.ssh/config, known_hosts, agents and jump hosts all apply.
 */
export class SshAgent extends Agent {
  readonly #args: string[];

  constructor(
    url: URL,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    super({ keepAlive: true });
    const user = url.username ? ['-l', decodeURIComponent(url.username)] : [];
    const port = url.port ? ['-p', url.port] : [];
    const socket = /^\/[\w./-]+$/.test(url.pathname) ? ['--host', `unix://${url.pathname}`] : [];
    const host = url.hostname.replace(/^\[|\]$/g, '');
    this.#args = ['-T', ...user, ...port, '--', host, 'docker', ...socket, 'system', 'dial-stdio'];
  }

  override createConnection(): Duplex {
    const ssh = spawn('ssh', this.#args, { env: this.env });
    const stderr = new CappedOutput(1000);
    const connection = new Duplex({
      read: () => ssh.stdout.resume(),
      // A write fails only because ssh has ended, and its own words say why.
      write: (chunk, _encoding, done) => ssh.stdin.write(chunk, () => done()),
      final: (done) => done(void ssh.stdin.end()),
      destroy: (error, done) => {
        ssh.kill();
        done(error);
      },
      allowHalfOpen: false,
    });
    ssh.stdin.on('error', () => {});
    ssh.stdout.on('data', (chunk) => connection.push(chunk) || ssh.stdout.pause());
    ssh.stderr.on('data', (chunk) => stderr.add(chunk));
    ssh.on('error', (error) => connection.destroy(new Error(`cannot run ssh: ${error.message}`)));
    ssh.on('close', (status) => {
      if (status) connection.destroy(new Error(`ssh exited with ${status}: ${stderr.text().trim()}`));
      else connection.push(null);
    });

    // What an agent calls on the sockets that it keeps. An idle one must not keep this process alive.
    const handles = [ssh, ...([ssh.stdin, ssh.stdout, ssh.stderr] as Socket[])];
    const setReferenced = (method: 'ref' | 'unref') => () => {
      for (const handle of handles) handle[method]();
    };
    const ignore = () => connection;
    return Object.assign(connection, {
      ref: setReferenced('ref'),
      unref: setReferenced('unref'),
      setKeepAlive: ignore,
      setNoDelay: ignore,
      setTimeout: ignore,
    });
  }
}
