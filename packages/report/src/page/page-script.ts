import { caseGrid } from './browser/case-grid.ts';
import { createDom } from './browser/dom.ts';
import { trialDialog } from './browser/trial-dialog.ts';

/**
 * The functions in browser/ travel as their own source text, so each may use only its arguments and the
 * browser's globals. tsx wraps named functions in `__name(…)`, which the page must therefore know.
 */
export function pageScript(): string {
  return `const __name = (named) => named;
const dom = (${createDom})(document);
(${caseGrid})(dom, (${trialDialog})(dom));`;
}
