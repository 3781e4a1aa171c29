import { clip, formatCount, plural } from '@evalq/core';
import type { Interval } from '../calibrate/agreement.ts';
import type { Calibration } from '../calibrate/calibrate.ts';
import { decimal, percent } from '../format.ts';
import { Screen, type TerminalOptions } from './screen.ts';

const SHOWN = 20;

/** `column` is the one that the labels were read from. */
export function renderCalibration(
  found: Calibration & { column: string },
  options?: TerminalOptions,
): string {
  const screen = new Screen(options);
  const { confusion, best_threshold: best, targets, disagreements } = found;
  screen.line(
    `${clip(found.check, 100)} against ${plural(found.labels, 'label')} in column "${found.column}"`,
    'bold',
  );

  if (disagreements.length > 0) screen.heading(plural(disagreements.length, 'disagreement'));
  screen.list(disagreements, SHOWN, 2, ({ key, target, n, passed, score, detail }) => {
    const verdicts = passed ? 'you failed it, the check passed it' : 'you passed it, the check failed it';
    screen.line(`  ${key} (${target}), trial ${n}: ${verdicts}, score ${decimal(score)}`);
    if (detail) screen.excerpt(detail, 4);
  });

  screen.gap();
  screen.table(
    [
      ['', 'check passed', 'check failed'],
      ['you passed', formatCount(confusion.true_pass), formatCount(confusion.false_fail)],
      ['you failed', formatCount(confusion.false_pass), formatCount(confusion.true_fail)],
    ],
    2,
  );
  screen.gap();
  screen.table(
    [
      ['agreement', interval(found.agreement)],
      ["Cohen's kappa", interval(found.kappa, decimal)],
      ['sensitivity', interval(found.sensitivity), 'of what you passed, the check passed this much'],
      ['specificity', interval(found.specificity), 'of what you failed, the check failed this much'],
    ],
    2,
  );
  if (best) {
    // Rounded down, so that the score which it stands for still passes.
    const threshold = Math.floor(best.threshold * 1000 + 1e-9) / 1000;
    screen.line(
      `  best threshold ${threshold}: on these labels, agreement ${percent(best.agreement)}, ` +
        `sensitivity ${percent(best.sensitivity)}, specificity ${percent(best.specificity)}`,
    );
  }

  screen.gap();
  const rows = targets.map(({ target, trials, labels, measured, corrected }) => [
    ...[target, formatCount(trials), formatCount(labels), interval(measured)],
    corrected ? interval(corrected) : "n/a: label some of the check's passes and some of its failures",
  ]);
  screen.table([['Target', 'Trials', 'Labels', "The check's rate [95%]", 'Corrected [95%]'], ...rows], 2);
  for (const warning of found.warnings) screen.line(`! ${warning}`, 'yellow');
  return screen.toString();
}

function interval(found: Interval | null, show = percent): string {
  return found ? `${show(found.value)} [${show(found.low)}, ${show(found.high)}]` : 'n/a';
}
