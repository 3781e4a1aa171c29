import { type Log, messageOf } from '@evalq/core';
import type { Needs } from '@evalq/queue';
import type { SandboxEngine } from '@evalq/sandbox';

export interface EngineSettings {
  /** `auto`: Docker whenever it can be reached. `docker`: no start without it. `process`: that one as well. */
  sandbox: 'auto' | 'docker' | 'process';
  /** Leave Docker alone: the worker serves one run, which has no use for it. */
  withoutDocker?: boolean;
  runtime?: string;
  env: NodeJS.ProcessEnv;
}

type DockerEngine = Awaited<ReturnType<typeof import('@evalq/sandbox/docker').connectDocker>>;

/** The sandbox engines of one worker. While Docker is down the worker takes only trials that need none. */
export class Engines {
  private docker?: DockerEngine;
  private dockerUp?: boolean;
  private process?: SandboxEngine;

  private constructor(
    private readonly settings: EngineSettings,
    private readonly labels: { deployment: string; owner: string },
    private readonly log: Log,
  ) {}

  static async open(settings: EngineSettings, labels: Engines['labels'], log: Log): Promise<Engines> {
    const engines = new Engines(settings, labels, log);
    if (settings.sandbox === 'process') {
      engines.process = (await import('@evalq/sandbox/process')).processEngine();
    }
    if (settings.sandbox === 'docker') await engines.reachDocker();
    else await engines.checkDocker();
    return engines;
  }

  get available(): Needs['sandbox'][] {
    return (['none', 'docker', 'process'] as const).filter(
      (kind) => kind === 'none' || (kind === 'docker' ? this.dockerUp : this.process),
    );
  }

  of(kind: Needs['sandbox']): SandboxEngine | undefined {
    return kind === 'none' ? undefined : this[kind];
  }

  async checkDocker(): Promise<void> {
    if (this.settings.withoutDocker) return;
    try {
      await this.reachDocker();
    } catch (error) {
      if (this.dockerUp !== false)
        this.log.warn({}, `taking no trial that needs Docker: ${messageOf(error)}`);
      this.dockerUp = false;
    }
  }

  async whenRemoved(): Promise<void> {
    await this.docker?.whenRemoved();
  }

  async close(): Promise<void> {
    await Promise.all([this.docker?.close(), this.process?.close()]);
  }

  private async reachDocker(): Promise<void> {
    if (this.docker) {
      await this.docker.describe();
    } else {
      const { connectDocker } = await import('@evalq/sandbox/docker');
      const { runtime, env } = this.settings;
      const log = (message: string) => this.log.info({ notice: true }, message);
      this.docker = await connectDocker({ ...this.labels, runtime, env, log });
    }
    this.dockerUp = true;
  }
}
