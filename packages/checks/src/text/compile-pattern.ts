import { RE2JS } from 're2js';
import { composed } from './compare.ts';

export interface Pattern {
  isIn(text: string): boolean;
  firstMatch(text: string): string;
}

export function compilePattern(source: string, ignoreCase: boolean): Pattern {
  const compiled = RE2JS.compile(composed(source), ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  return {
    isIn: (text) => compiled.test(composed(text)),
    firstMatch(text) {
      const matcher = compiled.matcher(composed(text));
      return (matcher.find() && matcher.group()) || '';
    },
  };
}
