import type { ErrorObject } from 'ajv';
import { RE2JS } from 're2js';
import { isMultiple, rationalOf } from '../answers/rational.ts';
import { loadAjv } from './load-ajv.cjs';
import { withDistinctDoubles } from './long-integers.ts';

type Validator = (value: unknown, digitsOf: Digits) => string | undefined;

/** The long integer that a double stands for. */
type Digits = ReadonlyMap<number, string>;

/** The text comes from a model, so a pattern must not be able to backtrack without end. */
function linearRegExp(source: string) {
  const compiled = RE2JS.compile(source);
  // Ajv tells patterns apart by their `toString`.
  return { test: (text: string) => compiled.test(text), toString: () => source };
}

const ajvFor = memoize(2, (draft: '07' | '2020') => {
  const { Ajv, addFormats } = loadAjv(draft);
  const ajv = new Ajv({
    // A misspelt keyword is refused, for it would let everything through.
    strictSchema: true,
    strictTypes: false,
    strictTuples: false,
    allowMatchingProperties: true,
    ownProperties: true,
    passContext: true,
    logger: false,
    code: { regExp: Object.assign(linearRegExp, { code: 'linearRegExp' }) },
  });
  addFormats(ajv);
  // Ajv divides doubles, by which 19.99 is no multiple of 0.01.
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    schemaType: 'number',
    errors: false,
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    validate(this: Digits, divisor: number, value: number) {
      const [a, b] = [value, divisor].map((double) => rationalOf(this.get(double) ?? String(double)));
      return a !== undefined && b !== undefined && isMultiple(a, b);
    },
  });
  return ajv;
});

// Compiling costs milliseconds, and every row of a dataset and every trial asks for the same schema.
const compileText = memoize(256, (text: string): Validator => {
  const schema = JSON.parse(text);
  if (schema.$async) throw new Error('$async is not supported');
  const ajv = ajvFor(String(schema.$schema).includes('draft-07') ? '07' : '2020');
  try {
    const validate = ajv.compile(schema);
    return (value, digitsOf) =>
      validate.call(digitsOf, value) ? undefined : explain(validate.errors?.at(-1));
  } finally {
    ajv.removeSchema(schema);
  }
});

/** The first way in which a value does not fit a schema, if there is one. Throws where the schema is not valid. */
export function schemaViolation(schema: Record<string, unknown>, value: unknown): string | undefined {
  const { values, digitsOf } = withDistinctDoubles({ schema, value });
  const violation = compileText(JSON.stringify(values.schema))(values.value, digitsOf);
  return violation?.replace(/-?\d[\d.]{15,}(e\+\d+)?/g, (double) => digitsOf.get(Number(double)) ?? double);
}

function explain(error: ErrorObject | undefined): string {
  const { additionalProperty, allowedValues, allowedValue } = error?.params ?? {};
  const which = additionalProperty ?? allowedValues ?? allowedValue;
  const suffix = which === undefined ? '' : ` (${JSON.stringify(which)})`;
  return `${error?.instancePath || 'the value'} ${error?.message}${suffix}`;
}

/** Remembers the results of a pure function for up to `limit` arguments. */
function memoize<Key, Value>(limit: number, compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    if (known.size >= limit && !known.has(key)) known.clear();
    known.set(key, value);
    return value;
  };
}
