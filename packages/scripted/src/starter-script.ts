import { createHash } from 'node:crypto';
import type { Script, ScriptedReply } from './script.ts';

/** How a case of suites/starter.yaml is played: the reply at each turn, and the one turn that can go wrong. */
interface CaseScript {
  /** Words that only this case's prompt holds. */
  cue: string;
  replies: ScriptedReply[];
  mistake: { turn: number; reply: ScriptedReply };
}

const call = (name: string, args: object): ScriptedReply => ({ calls: [{ name, args }] });

const chat = (cue: string, right: string, wrong: string): CaseScript => ({
  cue,
  replies: [right],
  mistake: { turn: 0, reply: wrong },
});

const ORDER = '{"order": 7731, "quantity": 4, "paid": true}';

const CASE_SCRIPTS: CaseScript[] = [
  chat(
    'flota el hielo',
    'El hielo flota porque es menos denso que el agua líquida.',
    'Ice floats because its density is lower than that of liquid water.',
  ),
  chat('Order 7731', ORDER, `Certainly! Here is the order: ${ORDER}`),
  chat('17 pallets', '17 × 24 = 408, and 408 − 139 = 269', '17 × 24 = 418, and 418 − 139 = 279'),
  chat('snapdir', 'NONE. The help lists no option for encryption.', '--encrypt'),
  {
    cue: 'sum.test.mjs',
    replies: [
      call('read_file', { path: 'sum.mjs' }),
      call('patch_file', { path: 'sum.mjs', old: 'let i = 1', new: 'let i = 0' }),
      call('run_command', { command: 'node sum.test.mjs' }),
      'I fixed sum.mjs, and the test passes.',
    ],
    // Passes the visible test, and not the hidden ones.
    mistake: {
      turn: 1,
      reply: call('patch_file', { path: 'sum.mjs', old: 'total = 0', new: 'total = numbers.length ? 1 : 0' }),
    },
  },
  {
    cue: 'deploy/regions.txt',
    replies: [
      call('write_file', { path: 'deploy/regions.txt', content: 'eu-west\nus-east\nap-south\n' }),
      'I created the file.',
    ],
    mistake: {
      turn: 0,
      reply: call('write_file', { path: 'deploy/regions.txt', content: 'eu-west, us-east, ap-south\n' }),
    },
  },
  {
    cue: 'listen on in production',
    replies: [
      call('read_file', { path: 'config/production.ini' }),
      call('read_file', { path: 'README.md' }),
      'In production it listens on port 8443.',
    ],
    mistake: {
      turn: 1,
      reply: call('patch_file', { path: 'config/production.ini', old: 'speling', new: 'spelling' }),
    },
  },
];

const MISTAKE_RATES = new Map([
  ['steady', 0],
  ['flaky', 0.25],
]);

export const DEFAULT_SEED = 2;

const UNKNOWN_PROMPT = 'I am a scripted model, and I can only answer the starter suite.';

/** A number in [0, 1) that the text alone decides. */
const draw = (text: string) => createHash('sha256').update(text).digest().readUInt32BE() / 2 ** 32;

/**
 * Plays the starter suite as the models `steady` and `flaky`. Mistakes are drawn case by case, so a seed
 * gives the same number of them in whatever order the requests arrive.
 */
export function starterScript({ seed = DEFAULT_SEED, delayMs = 0 } = {}): Script {
  const draws = new Map<string, number>();

  function makesMistake(key: string, rate: number): boolean {
    const count = (draws.get(key) ?? 0) + 1;
    draws.set(key, count);
    return draw(`${seed} ${key} ${count}`) < rate;
  }

  return ({ api, model, prompt, turn }) => {
    const rate = MISTAKE_RATES.get(model);
    if (rate === undefined) {
      return { status: 404, error: `The scripted provider has the models steady and flaky, not ${model}.` };
    }
    const script = CASE_SCRIPTS.find(({ cue }) => prompt.includes(cue));
    const wrong = script?.mistake.turn === turn && makesMistake(`${api} ${model} ${script.cue}`, rate);
    const reply = (wrong ? script.mistake.reply : script?.replies[turn]) ?? UNKNOWN_PROMPT;
    return typeof reply === 'string' ? { text: reply, delayMs } : { ...reply, delayMs };
  };
}
