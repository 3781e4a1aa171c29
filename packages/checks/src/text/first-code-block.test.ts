import { expect, it } from 'vitest';
import { firstCodeBlock } from './first-code-block.ts';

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
])('in %j it is %j', (text, code) => {
  expect(firstCodeBlock(text)).toBe(code);
});
