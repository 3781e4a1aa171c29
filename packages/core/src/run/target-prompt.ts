import { fieldAt } from '../values/field-at.ts';
import { asText } from '../values/json.ts';
import type { Case, Target } from './manifest.ts';

/** The case as this target is asked it: with its first prompt put through the target's template. */
export function withTargetPrompt(testCase: Case, { prompt: template }: Target): Case {
  const [first, ...later] = testCase.prompt;
  if (!template || first === undefined) return testCase;
  const parts = template.map((part) => {
    if (typeof part === 'string') return part;
    return part.field === 'prompt' ? first : asText(fieldAt(testCase.row ?? {}, part.field) ?? '');
  });
  return { ...testCase, prompt: [parts.join(''), ...later] };
}
