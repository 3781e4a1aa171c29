/** The files that `VERDICTS` names. */
export const FILES = {
  'checks/length.js': `const { LIMIT } = require('./limit.js');
module.exports = (output) => output.length <= LIMIT;
module.exports.named = async (output, { config }) => ({ pass: output === config.word, score: 0.5, reason: 'why' });`,
  'checks/limit.js': 'exports.LIMIT = 3;',
  'checks/words.py': `def get_assert(output, context):
    print("noise")
    return {"pass": True, "score": len(output.split()) / 4, "reason": "words"}

def get_transform(output, context):
    return output.upper()
`,
  'expected.txt': ' from a file \n',
};

const one = (type: string, value?: unknown, more = {}) => ({ assert: [{ type, value, ...more }] });
const has = (value: string, weight?: number) => ({ type: 'contains', value, weight });

/** A test, the answers that promptfoo 0.126 passes, and those that it does not. `npm run peer` confirms each. */
const VERDICTS: [test: { assert: object[] } & Record<string, unknown>, passes: string[], fails: string[]][] =
  [
    [one('equals', 'a.b'), ['a.b'], ['a.b\n', ' a.b', 'axb', 'A.b']],
    [one('not-equals', 1.5), ['1.50'], ['1.5']],
    [one('equals', { a: [1] }), ['{ "a": [1] }'], ['{"a":[1],"b":2}', 'a']],
    [one('equals', 'file://expected.txt'), ['from a file'], [' from a file ']],
    [{ vars: { x: 'a+b' }, ...one('equals', '({{x}})') }, ['(a+b)'], ['(aab)']],
    [{ vars: { x: 'ab', y: '{{x}}c' }, ...one('contains', '{{ y | upper }}') }, ['ABC'], ['abc']],
    [one('contains', "it's"), ["it's"], ['it’s', "IT'S"]],
    [one('contains', '{% raw %}{{ x }}{% endraw %}'), ['a {{ x }}'], ['a x']],
    [{ vars: { x: '["a"]' }, ...one('not-contains', '{{x}}') }, ['a'], ['["a"]']],
    [one('contains', ' '), ['a b'], ['ab']],
    [one('contains', 'café', { normalizeUnicode: true }), ['cafe\u0301'], ['cafe']],
    [one('icontains', 'Strasse'), ['STRASSE'], ['Straße']],
    [one('not-icontains', 'été'), ['ete'], ['ÉTÉ']],
    [one('contains-all', 'ab, "c, d"'), ['c, d ab'], ['ab c d']],
    [one('not-contains-all', ['ab', 12]), ['ab'], ['12 ab']],
    [one('not-icontains-any', ['ab', 'cd']), ['ac'], ['CD']],
    [one('starts-with', 'Hi'), ['Hi!'], [' Hi', 'x\nHi']],
    [one('regex', '^(a|b)\\d{2}$'), ['a12'], ['a12\n', 'x\na12']],
    [one('regex', 'a\\sb'), ['a\u00a0b'], ['ab']],
    [one('regex', '^a.b$'), ['a-b'], ['a\rb', 'a😀b']],
    [one('not-regex', '(?<=\\$)(\\d)\\1'), ['$12'], ['$11']],
    [{ vars: { x: 'a+' }, ...one('regex', '^{{x}}$') }, ['aaa'], ['a+']],
    [one('is-json'), [' 12 ', '{"a":1}'], ['```json\n{}\n```', "{'a':1}"]],
    [one('not-is-json'), ['x {}'], ['null']],
    [one('is-json', { required: ['a'] }), ['{"a":1}', '3'], ['{}', 'so {"a":1}']],
    [one('contains-json'), ['so {"a":{"b":"}"}} it is'], ['[1]', '12']],
    [one('contains-json', { required: ['a'] }), ['so {"a":1}'], ['so {"b":1}']],
    [one('levenshtein', 'kitten', { threshold: 2 }), ['sittin'], ['sitting']],
    [one('word-count', { min: 2, max: 3 }), ['a b', 'a b\nc'], ['a', 'a b c d']],
    [one('javascript', 'output.length - 2'), ['abcd'], ['ab', 'a']],
    [one('javascript', 'output.length / 4', { threshold: 0.5 }), ['ab'], ['a']],
    [one('not-javascript', 'const n = output.split(";").length; n > 1;'), ['a'], ['a;b']],
    [one('not-javascript', 'JSON.parse(output).bad'), ['{"bad":false}'], ['{"bad":true}', '{}', 'prose']],
    [one('javascript', 'if (output === "b") return {pass: true};\nreturn output === "a"'), ['a'], ['b', 'c']],
    [{ vars: { x: 'ab' }, ...one('javascript', 'output === context.vars.x + "{{x}}"') }, ['abab'], ['ab']],
    [one('javascript', 'file://checks/length.js'), ['abc'], ['abcd']],
    [
      one('javascript', 'file://checks/length.js:named', { config: { word: 'a' }, threshold: 1 }),
      ['a'],
      ['b'],
    ],
    [one('python', 'json.loads(output)["n"]'), ['{"n":0.1}', '{"n":"True"}'], ['{"n":0}', 'prose']],
    [one('python', 'file://checks/words.py', { threshold: 0.5 }), ['a b'], ['a']],
    [one('equals', 'AB', { transform: 'file://checks/words.py' }), ['ab'], ['abc']],
    [
      {
        options: { transform: 'JSON.parse(output)' },
        ...one('not-contains', '"x"', { transform: 'output.a' }),
      },
      ['{"a":["y"]}'],
      ['{"a":["x"]}', '{}', 'prose'],
    ],
    [{ assert: [has('ab'), has('cd', 0)] }, ['ab'], ['cd']],
    [{ assert: [has('ab', 0)] }, ['cd'], []],
    [{ threshold: 0.7, assert: [has('ab', 3), has('cd')] }, ['ab'], ['cd']],
    [
      { threshold: 1, assert: [has('a'), { type: 'javascript', value: 'output.length / 2' }] },
      ['bbbb', 'ab'],
      ['a'],
    ],
    [{ assert: [{ type: 'assert-set', assert: [has('ab'), has('cd')] }] }, ['abcd'], ['ab']],
    [
      { assert: [has('x'), { type: 'assert-set', threshold: 0.5, assert: [has('ab'), has('cd')] }] },
      ['xcd'],
      ['x', 'abcd'],
    ],
  ];

/** A test for each answer, in order. The prompt is the answer's place in `ANSWERS`. */
export const ANSWERS = VERDICTS.flatMap(([test, passes, fails]) =>
  [...passes, ...fails].map((answer) => ({ test, answer, passes: passes.includes(answer) })),
);

export const CONFIG = {
  prompts: ['{{n}}.'],
  providers: ['openai:gpt-4o-mini'],
  tests: ANSWERS.map(({ test }, n) => ({ ...test, vars: { n, ...Object(test.vars) } })),
};
