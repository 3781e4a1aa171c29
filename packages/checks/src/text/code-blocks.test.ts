import { expect, it } from 'vitest';
import { pickCode } from './code-blocks.ts';

it.each([
  ['no block, only `code` and ```this```.', undefined],
  ['Here:\n```python\na\n\nb\n```\nThen:\n```\nc\n```', 'a\n\nb\n'],
  ['```\r\na\r\n```\r\n', 'a\n'],
  ['~~~js title="x"\na\n~~~', 'a\n'],
  ['```python\n    return 1\n```', '    return 1\n'],
  ['1. Write:\n   ```\n   if a:\n       b\n   ```', 'if a:\n    b\n'],
  ['````md\n```\na\n```\n````', '```\na\n```\n'],
  ['```\ndef f():\n    """\n    ```\n    """\n```', 'def f():\n    """\n    ```\n    """\n'],
  ['Here it is: ```python\na\n```', 'a\n'],
  ['```python\na```\nDone.', 'a\n'],
  ['```python\ncut of', 'cut of\n'],
  ['```\n```\na', ''],
  ['    return 1\n```', '    return 1\n'],
  ['    return 1```', '    return 1\n'],
  ['def f():\n    return 1\n```\n\nThis returns one.', 'def f():\n    return 1\n'],
  ['Here is f(x):\n```\nPrint a', 'Print a\n'],
])('the first block of %j is %j', (text, code) => {
  expect(pickCode(text, 'first')).toBe(code);
});

const REPLY = ['bash\ninstall', 'py\ndef f: draft', 'Python\ndef f: fix', '\nf()']
  .map((block) => `Next:\n\`\`\`${block}\n\`\`\``)
  .join('\n');

it.each([
  ['last', undefined, 'f()\n'],
  ['python', undefined, 'def f: draft\n'],
  ['sh', undefined, 'install\n'],
  ['rust', undefined, 'f()\n'],
  ['python', 'def f', 'def f: fix\n'],
  ['python', 'install', 'def f: draft\n'],
])('picks %s, preferring %s', (which, prefer, code) => {
  expect(pickCode(REPLY, which, prefer)).toBe(code);
});
