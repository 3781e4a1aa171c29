import type { ErrorObject } from 'ajv';
import { RE2JS } from 're2js';
import { loadAjv } from './load-ajv.cjs';
import { memoize } from './memoize.ts';

/** Gives the first way in which a value does not fit, if there is one. */
export type Validator = (value: unknown) => string | undefined;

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
    logger: false,
    code: { regExp: Object.assign(linearRegExp, { code: 'linearRegExp' }) },
  });
  addFormats(ajv);
  return ajv;
});

// Compiling costs milliseconds, and every row of a dataset and every trial asks for the same schema.
const compileText = memoize(256, (text: string): Validator => {
  const schema = JSON.parse(text);
  if (schema.$async) throw new Error('$async is not supported');
  const ajv = ajvFor(String(schema.$schema).includes('draft-07') ? '07' : '2020');
  try {
    const validate = ajv.compile(schema);
    return (value) => (validate(value) ? undefined : explain(validate.errors?.at(-1)));
  } finally {
    ajv.removeSchema(schema);
  }
});

/** Throws where the schema is not valid. */
export function compileSchema(schema: Record<string, unknown>): Validator {
  return compileText(JSON.stringify(schema));
}

function explain(error: ErrorObject | undefined): string {
  const { additionalProperty, allowedValues, allowedValue } = error?.params ?? {};
  const which = additionalProperty ?? allowedValues ?? allowedValue;
  const suffix = which === undefined ? '' : ` (${JSON.stringify(which)})`;
  return `${error?.instancePath || 'the value'} ${error?.message}${suffix}`;
}
