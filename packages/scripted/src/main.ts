import { Command, InvalidArgumentError } from 'commander';
import { startScripted } from './start-scripted.ts';
import { DEFAULT_SEED, starterScript } from './starter-script.ts';

const wholeNumber = (most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) > most) {
    throw new InvalidArgumentError(`It must be a whole number from 0 to ${most}.`);
  }
  return Number(text);
};

const program = new Command('scripted-provider')
  .description('Plays the starter suite as two scripted models, steady and flaky. No real model is involved.')
  .option('--port <number>', 'the port; 0 takes a free one', wholeNumber(65_535), 8080)
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--delay <ms>', 'how long each reply takes', wholeNumber(3_600_000), 0)
  .option(
    '--seed <number>',
    'decides when flaky is wrong',
    wholeNumber(Number.MAX_SAFE_INTEGER),
    DEFAULT_SEED,
  )
  .addHelpText('after', '\nExample:\n  node dist/scripted-provider.js --port 8080 --delay 200')
  .parse();

const { port, host, delay, seed } = program.opts<{
  port: number;
  host: string;
  delay: number;
  seed: number;
}>();

const server = await startScripted({
  port,
  host,
  keepRequests: false,
  script: starterScript({ seed, delayMs: delay }),
}).catch((error: Error) =>
  program.error(`Cannot listen: ${error.message}. Choose another --port or --host.`),
);

console.log(`Scripted provider at ${server.url}: the models steady and flaky are scripts, not real models.`);

// As a container's first process, node ignores these signals unless it handles them.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close());
