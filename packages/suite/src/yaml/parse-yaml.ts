import { formatCount, UsageError } from '@evalq/core';
import { Composer, CST, Lexer, LineCounter, type ParsedNode, Parser, type YAMLError } from 'yaml';
import { LIMITS } from '../limits.ts';
import { errorAt, type Place } from '../place.ts';

const SYNTAX_ADVICE: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'YAML is indented with spaces, and this line has a tab',
  BLOCK_AS_IMPLICIT_KEY: 'invalid YAML: check the indentation, and put quotes around text that holds ": "',
  BAD_DQ_ESCAPE: 'invalid YAML: a backslash is an escape inside double quotes; use single quotes',
};

type ErrorSource = number | [number, ...number[]] | { offset: number };

export const TOO_DEEP = `nested more than ${LIMITS.yamlDepth} levels deep`;

/** The one document of a file. Only the first syntax error is told, since later ones are mostly its echoes. */
export function parseYaml(
  text: string,
  file: string,
): { root: ParsedNode | null; placeAt(offset: number): Place } {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const placeAt = (offset: number) => ({ file, line: lines.linePos(offset).line });
  const refusal = (offset: number, message: string) => errorAt(placeAt(offset), message);

  if (text.length > LIMITS.yamlTokens) refuseTooManyTokens(text, file);

  // The library's stages are driven from here, for it would read all of a hopeless file before it said so.
  function* tokens(): Generator<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    for (const lexeme of new Lexer().lex(text)) {
      for (const token of parser.next(lexeme)) {
        yield token;
        if (token.type === 'error') return;
      }
      if (parser.stack.length > 2 * LIMITS.yamlDepth) throw refusal(parser.offset, TOO_DEEP);
    }
    yield* parser.end();
  }

  // Its search for duplicate keys is quadratic, and does not name the key.
  const composer = new Composer({ schema: 'core', merge: false, uniqueKeys: false });
  // It would go on to build an error, with its stack, for every later mistake and every tag of ours.
  let firstError: UsageError | undefined;
  Object.assign(composer, {
    onError(source: ErrorSource, code: YAMLError['code'], message: string, isWarning?: boolean) {
      if (isWarning) return;
      const start = typeof source === 'number' ? source : Array.isArray(source) ? source[0] : source.offset;
      firstError ??= refusal(start, explain({ code, message, pos: [start, start] }, text));
      throw firstError;
    },
  });
  let root: ParsedNode | null = null;
  for (const { errors, contents, range } of composer.compose(tokens(), true, text.length)) {
    const [error] = errors;
    if (error) throw refusal(error.pos[0], explain(error, text));
    if (!contents || contents.range[0] === contents.range[1]) continue;
    if (root) throw refusal(range[0], 'a second YAML document starts here; give each its own file');
    root = contents;
  }
  return { root, placeAt };
}

function refuseTooManyTokens(text: string, file: string): void {
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme === CST.SCALAR || lexeme.startsWith(' ') || ++count <= LIMITS.yamlTokens) continue;
    throw new UsageError(
      `${file} has more than the limit of ${formatCount(LIMITS.yamlTokens)} keys, values, punctuation marks and lines; move its cases into a dataset`,
    );
  }
}

function explain(
  { code, message, pos: [start] }: Pick<YAMLError, 'code' | 'message' | 'pos'>,
  text: string,
): string {
  const [line = ''] = text.slice(text.lastIndexOf('\n', start) + 1).split('\n', 1);
  // Both come with text that was copied from a web page or a chat.
  if (/(^[ -]*|:)\u00a0/.test(line)) return 'this line has a no-break space where YAML needs a plain one';
  if (line.startsWith('```')) return 'this line is a Markdown code fence; remove it';
  return SYNTAX_ADVICE[code] ?? `invalid YAML: ${message}`;
}
