import { describe, expect, test } from 'vitest';
import { caseWith, checkOf, firstCase, overRows, refusal } from '../testing/project.ts';

const V = '{{ v }}';
const filled = async (v, keys) => (await overRows([{ v }], keys))[0];
const specOf = async (v, check) => (await filled(v, { checks: [check] })).checks[0].spec;
const said = (role, content) => ({ role, content });

test.each([
  [['darn', 1.5], { not_contains: V }, ['darn', '1.5']],
  ['["darn", "heck"]', { not_contains: V }, ['darn', 'heck']],
  [['New York', 'NYC'], { contains: { any: V } }, { any: ['New York', 'NYC'] }],
  [['C++', 'a.b'], { not_regex: V }, ['C\\+\\+', 'a\\.b']],
  ['[1]', { not_contains: V }, '[1]'],
  ['[1, 2]', { equals: V }, '[1, 2]'],
  [{ a: 1 }, { equals: V }, '{"a":1}'],
  [['a'], { judge: { rubric: 'r', reference: V } }, { reference: '["a"]' }],
  [{ pattern: '^a.' }, { json: { schema: V } }, { schema: { pattern: '^a.' } }],
  ['{"type": "object"}', { json: { schema: V } }, { schema: { type: 'object' } }],
  [['a', 'b'], { equals: '{{ v.1 }}{{ v[0] }}' }, 'ba'],
])('%j in %j gives %j', async (v, check, spec) => {
  expect([await specOf(v, check)]).toMatchObject([spec]);
});

test.each([
  [['New York', 'NYC'], { checks: [{ contains: V }] }, 'write contains: {any: …}'],
  [[], { checks: [{ not_contains: V }] }, 'needs at least one item'],
  [[{ nme: 't' }], { tools: V }, 'in the field "v": unknown key "nme"; did you mean "name"?'],
  [[said('user', 'a'), said('assistant', 'b')], { prompt: V }, "must end with the user's message"],
  [[said('tool', 'a'), said('user', 'b')], { prompt: V }, 'answers no earlier tool call'],
  [[said('system', 'a'), said('user', 'b')], { prompt: V, system: { files: ['a'] } }, 'keep one of them'],
])('%j in %j is refused', async (v, keys, message) => {
  const text = await refusal(filled(v, keys));
  expect(text).toContain(message);
  expect(text).toContain('(row at d.jsonl:1)');
});

describe('a prompt', () => {
  const messages = [
    said('system', 'Be brief.'),
    said('user', 'Hi'),
    said('assistant', 'Hello'),
    said('user', 'Why?'),
  ];

  test.each([[messages], [[messages]], [JSON.stringify(messages)]])(
    'of messages is a conversation (%#)',
    async (v) => {
      expect(await filled(v, { prompt: V, system: 'First.' })).toMatchObject({
        system: 'First.\n\nBe brief.',
        history: [{ user: 'Hi' }, { assistant: 'Hello' }],
        prompt: ['Why?'],
      });
    },
  );

  test.each([
    [
      [[said('user', 'a')], [said('user', [{ type: 'text', text: 'b' }])]],
      ['a', 'b'],
    ],
    [
      ['a', '{{ b }}'],
      ['a', '{{ b }}'],
    ],
    [[3, 1, 2], ['[3,1,2]']],
    [{ role: 'chef' }, ['{"role":"chef"}']],
  ])('of %j has the turns %j', async (v, turns) => {
    expect((await filled(v, { prompt: V })).prompt).toEqual(turns);
  });

  test('pairs tool calls with their results', async () => {
    const call = (id) => ({ id, type: 'function', function: { name: 'f', arguments: `{"n":"${id}"}` } });
    const v = [
      { role: 'assistant', content: null, tool_calls: [call('a'), call('b')] },
      { ...said('tool', 'B'), tool_call_id: 'b' },
      { ...said('tool', 'A'), tool_call_id: 'a' },
    ];
    expect((await filled(v, { history: V })).history).toEqual([
      { tool: 'f', args: { n: 'b' }, result: 'B' },
      { tool: 'f', args: { n: 'a' }, result: 'A' },
    ]);
  });
});

test('tools come from a field as function-calling datasets write them', async () => {
  const parameters = {
    type: 'dict',
    properties: { type: { type: 'tuple', items: { type: 'float' } }, x: { type: 'any' } },
  };
  const v = [
    { name: 'math.hypot', parameters },
    { type: 'function', function: { name: 'g' } },
  ];
  expect((await filled(v, { tools: V })).tools).toEqual([
    {
      name: 'math_hypot',
      description: '',
      parameters: {
        type: 'object',
        properties: { type: { type: 'array', items: { type: 'number' } }, x: {} },
      },
      result: 'OK',
    },
    { name: 'g', description: '', parameters: { type: 'object', properties: {} }, result: 'OK' },
  ]);
  expect((await filled(1, { tools: '{{ none? }}' })).tools).toBeUndefined();
});

test('an object stays text where it would otherwise choose files or steps', async () => {
  expect(await filled({ files: ['*'] }, { system: V, solution: V })).toMatchObject({
    system: '{"files":["*"]}',
    solution: { answer: '{"files":["*"]}' },
  });
  expect(await refusal(filled({ build: '/' }, { image: V }))).toContain('is not an image name');
});

test('a big integer reaches a check with every digit, from YAML, a row or a file', async () => {
  const files = { 'd.jsonl': '{"v": 1234567890123456789}', 's.json': '{"const": 1234567890123456789}' };
  for (const schema of ['{const: 1234567890123456789}', '{const: "{{ v }}"}', '!file s.json']) {
    const { checks } = await firstCase(
      `${checkOf(`json: {schema: ${schema}}`)}\n    dataset: d.jsonl`,
      files,
    );
    expect(JSON.parse(JSON.stringify(checks[0].spec.schema))).toEqual({
      const: { $number: '1234567890123456789' },
    });
  }
  const { tools } = await firstCase(caseWith('tools: [{name: t, result: {id: 1234567890123456789}}]'));
  expect(tools[0].result).toBe('{"id":1234567890123456789}');
});
