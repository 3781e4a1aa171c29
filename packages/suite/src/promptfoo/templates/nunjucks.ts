import { isObject, messageOf } from '@evalq/core';
import nunjucks from 'nunjucks';
import { NotCarriedOver } from '../notes.ts';

export type Vars = Record<string, unknown>;

/** Syntax that only reads and arranges data. A call is not among it, since one can reach any JavaScript. */
const DATA_SYNTAX = new Set(
  `Root NodeList Output TemplateData Literal Symbol Group Array Pair Dict LookupVal If InlineIf For Set Capture
  Filter KeywordArgs In Or And Not Add Concat Sub Mul Div FloorDiv Mod Pow Neg Pos Compare CompareOperand Is`.split(
    /\s+/,
  ),
);

const KNOWN_ONLY_LATER: Record<string, string> = {
  env: 'reads the environment',
  _conversation: 'uses the answers to earlier tests',
};

/** A template never gets hold of a function, which a filter could be made to call. */
const DATA_RUNTIME = {
  ...nunjucks.runtime,
  memberLookup: dataOnly('memberLookup'),
  contextOrFrameLookup: dataOnly('contextOrFrameLookup'),
};

function dataOnly(lookUp: string) {
  return (...args: unknown[]) => {
    const found = Reflect.get(nunjucks.runtime, lookUp)(...args);
    return typeof found === 'function' ? undefined : found;
  };
}

/** Renders templates with promptfoo's settings, but refuses those that could run code or would not be exact. */
export class Nunjucks {
  readonly #environment = new nunjucks.Environment([], { autoescape: false }).addFilter('load', JSON.parse);
  readonly #compiled = new Map<string, nunjucks.Template>();

  /** `ownFilters` are those that the configuration defines in JavaScript. */
  constructor(readonly ownFilters: readonly string[]) {}

  render(template: string, vars: Vars): string {
    if (!/\{[{%#]/.test(template)) return template;
    try {
      return this.#compile(template).render(vars);
    } catch (error) {
      const cause = messageOf(error).replace('(unknown path)', '').trim();
      throw new NotCarriedOver(`the template cannot be rendered: ${cause}`);
    }
  }

  /** For prompts and vars, where promptfoo takes text with an unclosed tag as it stands. */
  renderUnlessUnclosed(template: string, vars: Vars): string {
    const isUnclosed = /\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$/m.test(template) && !/\{%\s*raw\s*%\}/.test(template);
    return isUnclosed ? template : this.render(template, vars);
  }

  #compile(template: string): nunjucks.Template {
    const known = this.#compiled.get(template);
    if (known) return known;
    this.#inspect(Reflect.get(nunjucks, 'parser').parse(template));
    const compiled = new nunjucks.Template(template, this.#environment, undefined, true);
    const render = Reflect.get(compiled, 'rootRenderFunc');
    Reflect.set(compiled, 'rootRenderFunc', (...args: unknown[]) => render(...args.with(3, DATA_RUNTIME)));
    this.#compiled.set(template, compiled);
    return compiled;
  }

  #inspect(node: unknown, isName = false): void {
    if (!Array.isArray(node) && !isObject(node)) return;
    const { typename, value, name } = Object(node);
    if (typename === 'FunCall') throw new Error('it calls a function');
    if (typename && !DATA_SYNTAX.has(typename)) throw new Error(`it has a tag of the kind ${typename}`);
    if (typename === 'Filter' && ['random', ...this.ownFilters].includes(name.value))
      throw new Error(
        `the filter ${name.value} is ${name.value === 'random' ? 'not repeatable' : 'your own code'}`,
      );
    // Nunjucks writes names into the code that it generates, unescaped.
    if ((isName || typename === 'Symbol') && value !== undefined && !/^[\p{L}\p{N}_$]+$/u.test(value))
      throw new Error(`${value} is not a name`);
    if (typename === 'Symbol' && Object.hasOwn(KNOWN_ONLY_LATER, value))
      throw new Error(`it ${KNOWN_ONLY_LATER[value]}`);
    for (const [key, child] of Object.entries(node))
      this.#inspect(child, isName || /^(name|targets)$/.test(key) || (typename === 'Is' && key === 'right'));
  }
}
