// Grades an assertion of promptfoo's, which a `script` check gives as its `config`, with the meaning that it has there.
// `evalq import promptfoo` puts a copy of this file beside the suite.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';

/** @typedef {{ code?: string, file?: string, function?: string }} Code */
/** @typedef {{ pass: boolean, score: number, reason?: string, metrics?: object }} Result */
/**
 * @typedef {{ type: string, value?: any, threshold?: number, weight?: number, config?: object, normalize?: string,
 *   transform?: Code, transforms?: Code[], assert?: Assertion[] }} Assertion
 */

/** Inline code reaches modules by `process.mainModule.require`. */
const PROCESS = Object.create(process, {
  mainModule: { value: { require: createRequire(import.meta.url) } },
});

/** The user's code threw on this answer, which fails it. Code that cannot even be loaded is a grader error. */
class AssertionFailed extends Error {}

/** @param {{ answer: string, prompt: string, row: object, messages: object[], config: Assertion }} trial */
export default async function grade({ answer, prompt, row, messages, config }) {
  const asked = messages.slice(0, -1);
  const context = { vars: row, prompt: asked.length > 1 ? JSON.stringify(asked, null, 2) : prompt };
  try {
    /** @type {unknown} */
    let output = answer;
    for (const step of config.transforms ?? []) output = await transform(step, output, context);
    const result = await evaluate(config, output, context);
    return { ...result, score: Math.min(1, Math.max(0, result.score)) };
  } catch (error) {
    return failure(error);
  }
}

/** @type {(error: unknown) => Result} */
function failure(error) {
  if (error instanceof AssertionFailed) return { pass: false, score: 0, reason: error.message };
  throw error;
}

/** @type {(assertion: Assertion, given: unknown, context: object) => Promise<Result>} */
async function evaluate(assertion, given, context) {
  const output = assertion.transform ? await transform(assertion.transform, given, context) : given;
  const type = assertion.type.replace(/^not-/, '');
  const not = type !== assertion.type;
  if (type === 'assert-set') return evaluateSet(assertion, output, context);
  if (type === 'javascript' || type === 'python')
    return evaluateCode(assertion, output, { ...context, config: assertion.config }, not).catch(failure);
  const text = typeof output === 'string' ? output : JSON.stringify(output);
  const pass = holds(type, text, assertion) !== not;
  const reason = pass ? undefined : `${assertion.type} fails on ${JSON.stringify(text.slice(0, 200))}`;
  return { pass, score: Number(pass), reason };
}

/** @type {(set: Assertion, output: unknown, context: object) => Promise<Result>} */
async function evaluateSet({ assert = [], threshold }, output, context) {
  let [earned, possible] = [0, 0];
  const failures = [];
  for (const member of assert) {
    const { weight = 1 } = member;
    const { pass, score, reason } = await evaluate(member, output, context);
    earned += score * weight;
    possible += weight;
    if (!pass && weight !== 0) failures.push(reason ?? member.type);
  }
  const score = possible > 0 ? earned / possible : 0;
  const pass = threshold === undefined ? failures.length === 0 : score >= threshold;
  return { pass, score, reason: failures.join('; ') };
}

/** @type {(type: string, text: string, assertion: Assertion) => boolean} */
function holds(type, text, { value, threshold = 5, normalize }) {
  const isNormalized = normalize && (type === 'contains' || type === 'equals');
  const plain = (/** @type {string} */ part) =>
    isNormalized ? part.normalize(normalize) : type.startsWith('icontains') ? part.toLowerCase() : part;
  const has = (/** @type {string} */ part) => plain(text).includes(plain(part));
  switch (type.replace(/^icontains/, 'contains')) {
    case 'contains':
      return has(value);
    case 'contains-all':
      return value.every(has);
    case 'contains-any':
      return value.some(has);
    case 'equals':
      return typeof value === 'string' ? plain(text) === plain(value) : isDeepStrictEqual(parse(text), value);
    case 'starts-with':
      return text.startsWith(value);
    case 'regex':
      return new RegExp(value).test(text);
    case 'is-json':
      return parse(text) !== undefined;
    case 'contains-json':
      // Any object holds an innermost one, which has no brace outside its strings.
      return [...text.matchAll(/(?=(\{(?:"(?:\\.|[^"\\])*"|[^{}"])*\}))/g)].some(([, found]) =>
        parse(found ?? ''),
      );
    case 'levenshtein':
      return editDistance(text, value) <= threshold;
    case 'word-count': {
      const count = text.match(/\S+/g)?.length ?? 0;
      return count >= (value.min ?? 0) && count <= (value.max ?? count);
    }
    default:
      throw new Error(`there is no assertion of the type ${type}`);
  }
}

/** @type {(text: string) => any} */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @type {(a: string, b: string) => number} */
function editDistance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const above = row;
    row = [i + 1];
    for (let j = 0; j < b.length; j++)
      row.push(Math.min((above[j] ?? 0) + Number(a[i] !== b[j]), (above[j + 1] ?? 0) + 1, (row[j] ?? 0) + 1));
  }
  return row[b.length] ?? 0;
}

/** @type {(assertion: Assertion, output: unknown, context: object, not: boolean) => Promise<Result>} */
async function evaluateCode({ type, value, threshold }, output, context, not) {
  const isPython = type.endsWith('python');
  const code = value.code && !isPython ? { code: asFunctionBody(value.code.trimEnd()) } : value;
  let result = await call(code, isPython, 'get_assert', [output, context]);
  if (isPython && typeof result === 'string')
    result =
      parse(/^(true|false)$/i.test(result) ? result.toLowerCase() : result) ?? Number.parseFloat(result);

  if (typeof result === 'boolean') return { pass: result !== not, score: Number(result !== not) };
  if (Number.isFinite(result))
    return { pass: (threshold === undefined ? result > 0 : result >= threshold) !== not, score: result };
  const { pass = result?.pass_, score, reason, namedScores = result?.named_scores } = result ?? {};
  if (typeof pass !== 'boolean' || !Number.isFinite(score) || typeof reason !== 'string')
    throw new AssertionFailed(
      `it returned ${JSON.stringify(result)}, not a boolean, a number or {pass, score, reason}`,
    );
  // promptfoo holds only Python's objects to the threshold.
  const isBelow = isPython && threshold !== undefined && score < threshold;
  return { pass: (pass && !isBelow) !== not, score, reason, metrics: namedScores };
}

/** One line is an expression, which may follow declarations. @param {string} code */
function asFunctionBody(code) {
  if (code.includes('\n')) return code;
  const line = code.trim().replace(/;+$/, '');
  if (!/^(const|let|var)\s/.test(line)) return `return ${line}`;
  const last =
    line.replace(/(["'`])(?:\\.|(?!\1)[^\\])*\1/g, (text) => ' '.repeat(text.length)).lastIndexOf(';') + 1;
  return last > 0 ? `${line.slice(0, last)} return ${line.slice(last).replace(/^\s*return\b/, '')}` : line;
}

/** @type {(step: Code, output: unknown, context: object) => Promise<unknown>} */
async function transform(step, output, context) {
  const code = step.code?.includes('\n') === false ? { code: `return ${step.code}` } : step;
  const result = await call(code, false, 'get_transform', [output, context]);
  if (result === undefined || result === null) throw new AssertionFailed('the transform returned nothing');
  return result;
}

/** @type {(code: Code, isPython: boolean, pythonName: string, args: unknown[]) => Promise<any>} */
async function call({ code, file, function: name }, isPython, pythonName, args) {
  const url = file && new URL(file.split('/').map(encodeURIComponent).join('/'), import.meta.url);
  if (url ? url.pathname.endsWith('.py') : isPython)
    return callPython({ code, path: url && fileURLToPath(url), name: name ?? pythonName, args });
  const module = url
    ? await import(url.href)
    : { default: new Function('process', 'output', 'context', code ?? '').bind(null, PROCESS) };
  const exported = name ? [module[name], module.default?.[name]] : [module.default, module.default?.default];
  const found = exported.find((value) => typeof value === 'function');
  if (!found) throw new Error(`${file} has no function named ${name ?? 'default'}`);
  try {
    return await found(...args);
  } catch (error) {
    if (/MODULE_NOT_FOUND/.test(Object(error).code) || error instanceof ReferenceError) throw error;
    throw new AssertionFailed(String(error));
  }
}

const PYTHON = `
import asyncio, dataclasses, functools, inspect, json, os, runpy, sys, textwrap
job = json.load(sys.stdin)
reply = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
if job.get("path"):
    sys.path.insert(0, os.path.dirname(job["path"]))
    first, *rest = job["name"].split(".")
    function = functools.reduce(getattr, rest, runpy.run_path(job["path"], run_name="assertion")[first])
else:
    body = job["code"] if "\\n" in job["code"] else "return " + job["code"]
    scope = {"json": json}
    exec("def main(output, context):\\n" + textwrap.indent(body, "    "), scope)
    function = scope["main"]
try:
    result = function(*job["args"])
    outcome = {"result": asyncio.run(result) if inspect.iscoroutine(result) else result}
except ImportError:
    raise
except Exception as error:
    outcome = {"error": repr(error)}
json.dump(outcome, reply, default=lambda value: dataclasses.asdict(value) if dataclasses.is_dataclass(value) else value.item())
reply.close()
`;

/** @param {object} job */
function callPython(job) {
  const reply = execFileSync('python3', ['-c', PYTHON], { input: JSON.stringify(job), encoding: 'utf8' });
  const { result, error } = JSON.parse(reply);
  if (error) throw new AssertionFailed(error);
  return result;
}
