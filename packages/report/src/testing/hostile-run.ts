import { applyGate } from '../gate/apply-gate.ts';
import { aReport } from './runs.ts';

/** Texts that mean something to a browser, to XML, to Markdown, to a terminal or to a CI log. */
export const HOSTILE = [
  '</script><script>document.title="taken"</script><!--',
  '</pre></td><img src=x onerror="document.title=\'taken\'">',
  ']]><![CDATA[ "/><testcase name="forged"/> &amp; &#60;',
  'a | b \\| c ``` `code` **bold** _it_ ~~gone~~ $x$',
  '[link](http://example.invalid) ![](http://example.invalid/x) www.example.invalid a@example.invalid',
  'one\n\n# Gate passed\n\n```\n- item\n::error::forged ##[error]forged ##vso[task.complete]',
  '\x1b[2J\x1b[H\x1b[35mpurple\x1b]0;taken\x07\x9b2K\rover\b\0\u202edesrever',
  'half \ud83d of a pair, \uffff and 日本語 🙂',
];

/** A gated run with `text` wherever a model, a provider or a suite can put text. */
export function hostileReport(text: string, manifest = {}) {
  const check = { kind: 'judge', label: text, passed: false, score: 0, weight: 1, detail: text };
  const transcript = [
    { role: 'user', text },
    { role: 'tool', call: { name: text, args: { text }, denied: text }, result: text },
    { role: 'assistant', text },
  ];
  const run = (outcomes: string[]) =>
    aReport(
      { [text]: outcomes, other: outcomes },
      {
        manifest: { suites: [text], labels: { note: text }, ...manifest },
        outcome: { halted: { 'scripted/other': text } },
        each: (index) => ({
          suite: text,
          description: text,
          tags: [text],
          ...(index === 3 && { skip: text }),
        }),
        record: (letter: string) =>
          letter === 'f' ? { checks: [check], final: text, transcript, model_id: text } : { error: text },
      },
    );
  return applyGate(run(['f', 'e', 'x', '-']), {}, run(['p', 'p', 'p', '-']));
}
