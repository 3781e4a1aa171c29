import { expect, test } from 'vitest';
import { splitReasoning } from './split-reasoning.ts';

const fence = (code) => `\`\`\`python\n${code}\n\`\`\``;

test.each([
  ['<think>Canberra? No.</think>Sydney', 'Sydney', 'Canberra? No.'],
  ['<think>\n</think>\nCanberra', 'Canberra', undefined],
  ['\n <THINKING>a</THINKING> b', 'b', 'a'],
  ['<thought>a</thought>b', 'b', 'a'],
  ['<reasoning>a</reasoning>b', 'b', 'a'],
  ['<seed:think>a</seed:think>b', 'b', 'a'],
  ['[THINK]a[/THINK]b', 'b', 'a'],
  ['◁think▷a◁/think▷b', 'b', 'a'],
  ['<|START_THINKING|>a<|END_THINKING|>b', 'b', 'a'],
  ['<|channel>thought\na<channel|>b', 'b', 'a'],
  ['<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b', 'b', 'a'],
  ['Canberra? No.</think>Sydney', 'Sydney', 'Canberra? No.'],
  ['Canberra? No. </think> Sydney', 'Sydney', 'Canberra? No.'],
  ['so it is 5\n</think>\n\nit is 5', 'it is 5', 'so it is 5'],
  ['</think>\nSydney', 'Sydney', undefined],
  ['<think>It may be Canberra, or', '', 'It may be Canberra, or'],
  ['<think>a</think>\n<think>b</think>\nc', 'c', 'a\n\nb'],
  ['<think>a</think>\n</think>\nc', 'c', 'a'],
  ['Let me see.\n<thinking>a</thinking>\nSydney', 'Let me see.\nSydney', 'a'],
  ['Sydney. <think>Or Canberra?</think>', 'Sydney.', 'Or Canberra?'],
  ['Sydney\n<think>Or Canberra', 'Sydney', 'Or Canberra'],
  [`<think>${fence('draft')}</think>${fence('right')}`, fence('right'), fence('draft')],
  [`${fence('draft')}\n</think>\n${fence('right')}`, fence('right'), fence('draft')],
  [`<think>\`\`\`\nopen</think>\n${fence('right')}`, fence('right'), '```\nopen'],
  ['<think>It is "Sydney"</think>"Sydney"', '"Sydney"', 'It is "Sydney"'],
  [`\`\`\`python\nopen\n</think>\n${fence('right')}`, fence('right'), '```python\nopen'],
  ['<think>a</think>\n\n    return 1', '    return 1', 'a'],
  ['<think>I end with `</think>`.</think>b', 'b', 'I end with `</think>`.'],
  ['<think>a</think>It ends at </think>, I said.', 'It ends at </think>, I said.', 'a'],
])('splits %j', (reply, text, reasoning) => {
  expect(splitReasoning(reply)).toEqual({ text, reasoning });
});

test.each([
  '  plain, with its spaces \n',
  'R1 wraps its reasoning in <think> tags.',
  'R1 wraps it in <think>...</think> and then answers.',
  'It stops at </think> and answers.',
  'The closing tag is </think>',
  'The closing tag is:\n</think>',
  '<think> and </think> enclose the reasoning.',
  'Strip `<think>a</think>` first, or split on `</think>`.',
  'Split on "</think>".',
  `Like this:\n${fence('<think>\na\n</think>')}`,
  '~~~\n</think>\n~~~',
  "answer = reply.split('</think>')[-1]",
  '{"sample": "Hm.</think>Yes"}',
  '{"sample": "Hi. <think>a</think>b"}',
  '<review>\n<reasoning>Sound.</reasoning>\n</review>',
])('leaves %j as it is', (reply) => {
  expect(splitReasoning(reply)).toEqual({ text: reply });
});

test('copes with a reply of very many tags and fences', () => {
  const reply = 'a <think> ` b '.repeat(50_000);
  expect(splitReasoning(reply)).toEqual({ text: reply });
});
