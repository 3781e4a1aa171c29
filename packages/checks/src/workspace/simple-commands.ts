/** Stands in a word for a part whose value only the running shell knows. */
const UNKNOWN = '\0';

const HERE_DOCUMENT = /<<-?[ \t]*\\?(['"]?)(\w+)\1(.*)\n(?:.*\n)*?[ \t]*\2$/gm;

const TOKEN = /\\[\s\S]|\$\(\([^)]*\)\)|\$\{[^}]*\}|\$\(|\d?[<>]+[&|]?|&>|\([ \t]*\)|[\s\S]/y;

interface Frame {
  words: string[];
  word: string;
  quoted: boolean;
  closer?: string;
}

/**
 * The words of each simple command in a shell line, those inside substitutions too. A redirection is the word
 * `>`, and a function's definition ends in `()`. This is no full parser: callers must bear a wrong guess.
 */
export function simpleCommands(line: string): string[][] {
  const source = line.replace(HERE_DOCUMENT, '$3');
  const commands: string[][] = [];
  const outer: Frame[] = [];
  let frame: Frame = { words: [], word: '', quoted: false };
  const endWord = (...following: string[]) => {
    frame.words.push(...(frame.word ? [frame.word] : []), ...following);
    frame.word = '';
  };
  const endCommand = (...following: string[]) => {
    endWord(...following);
    if (frame.words.length > 0) commands.push(frame.words.splice(0));
  };
  const tokens = new RegExp(TOKEN);
  const skipTo = (end: string) => {
    const found = source.indexOf(end, tokens.lastIndex);
    const skipped = source.slice(tokens.lastIndex, found < 0 ? undefined : found);
    tokens.lastIndex += skipped.length;
    return skipped;
  };

  for (let token = tokens.exec(source)?.[0]; token; token = tokens.exec(source)?.[0]) {
    if (token === frame.closer && !frame.quoted) {
      endCommand();
      frame = outer.pop() ?? frame;
    } else if (token === '$(' || token === '`' || (token === '(' && !frame.quoted)) {
      frame.word += UNKNOWN;
      outer.push(frame);
      frame = { words: [], word: '', quoted: false, closer: token === '`' ? '`' : ')' };
    } else if (token === '"') frame.quoted = !frame.quoted;
    else if (token.startsWith('$')) frame.word += UNKNOWN;
    else if (token.startsWith('\\')) frame.word += token.slice(1).replace('\n', '');
    else if (frame.quoted) frame.word += token;
    else if (token === "'") {
      frame.word += skipTo("'");
      tokens.lastIndex++;
    } else if (token === '#' && frame.word === '') skipTo('\n');
    else if (/[<>]/.test(token)) endWord('>');
    else if (token.startsWith('(')) endCommand('()');
    else if (/[;&|\n)]/.test(token)) endCommand();
    else if (/\s/.test(token)) endWord();
    else frame.word += token;
  }
  endCommand();
  return commands;
}
