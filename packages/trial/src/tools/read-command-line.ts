export interface CommandLine {
  /** The words of each simple command, those inside substitutions too, with quotes removed. */
  commands: string[][];
  /** The first thing in the line that only a shell could carry out. */
  shellSyntax?: string;
}

/** One level of `$(…)`, backticks or parentheses. */
interface Frame {
  closer: string;
  words: string[];
  word: string | undefined;
  inQuotes: boolean;
  /** The word under way names a redirect's file or a here-document's end, not an argument. */
  operand?: 'file' | 'here';
}

const REDIRECT = /<<<|<<-?|[<>]&|>>|>\||<>|[<>]/y;
const VARIABLE = /\$[A-Za-z_{]/y;
const UNQUOTED_VARIABLE = /\$[\w{@*#?!$'"-]/y;

/** Reads a line as sh would split it, and expands nothing. */
export function readCommandLine(line: string): CommandLine {
  return new Reader(line.trim()).read();
}

class Reader {
  private readonly result: CommandLine = { commands: [] };
  private readonly outer: Frame[] = [];
  private frame = newFrame('');
  private hereEnds: string[] = [];
  private at = 0;

  constructor(private readonly line: string) {}

  read(): CommandLine {
    while (this.at < this.line.length) this.step();
    if (this.frame.inQuotes) this.note('an unclosed quote');
    while (this.outer.length > 0) this.leave();
    this.endCommand();
    return this.result;
  }

  private step(): void {
    const { frame } = this;
    const variable = this.match(frame.inQuotes ? VARIABLE : UNQUOTED_VARIABLE);
    if (variable) this.note('a variable ($)');
    const character = this.line.charAt(this.at++);

    if (character === '\\') this.escape();
    else if (character === '"') this.toggleQuotes();
    else if (character === frame.closer && !frame.inQuotes) this.leave();
    else if (character === '`') this.enter('`', 'a substitution (`)');
    else if (character === '$' && this.take('(')) this.enter(')', 'a substitution ($(…))');
    else if (frame.inQuotes) this.append(character);
    else this.unquoted(character);
  }

  private unquoted(character: string): void {
    const startsWord = this.frame.word === undefined;
    if (character === "'") this.singleQuoted();
    else if (character === ' ' || character === '\t') this.endWord();
    else if (character === '#' && startsWord) this.at = this.endOfLine();
    else if (character === '(') this.enter(')', 'a subshell');
    else if (character === '<' || character === '>') this.redirect();
    else if (';&|)\n'.includes(character)) this.separator(character);
    else {
      if (character === '*' || character === '?') this.note(`a glob (${character})`);
      if (character === '~' && startsWord) this.note('the home directory (~)');
      this.append(character);
    }
  }

  private escape(): void {
    const next = this.line.charAt(this.at++);
    if (next === '\n') return;
    const isKept = next === '' || (this.frame.inQuotes && !'$`"\\'.includes(next));
    this.append(isKept ? `\\${next}` : next);
  }

  private toggleQuotes(): void {
    this.frame.inQuotes = !this.frame.inQuotes;
    this.append('');
  }

  private singleQuoted(): void {
    const end = this.line.indexOf("'", this.at);
    if (end < 0) this.note('an unclosed quote');
    const stop = end < 0 ? this.line.length : end;
    this.append(this.line.slice(this.at, stop));
    this.at = stop + 1;
  }

  private redirect(): void {
    this.at--;
    const operator = this.match(REDIRECT) ?? '>';
    this.at += operator.length;
    this.note(`a redirect (${operator})`);
    if (/^\d$/.test(this.frame.word ?? '')) this.frame.word = undefined;
    this.endWord();
    this.frame.operand = operator === '<<' || operator === '<<-' ? 'here' : 'file';
  }

  private separator(character: string): void {
    const isPipe = character === '|' && this.line[this.at] !== '|';
    this.note(isPipe ? 'a pipe (|)' : `chaining (${character === '\n' ? 'a new line' : character})`);
    this.endCommand();
    if (character === '\n') this.skipHereDocuments();
  }

  private skipHereDocuments(): void {
    for (const end of this.hereEnds) {
      for (let text: string | undefined; text !== end && this.at < this.line.length; ) {
        const stop = this.endOfLine();
        text = this.line.slice(this.at, stop).trim();
        this.at = stop + 1;
      }
    }
    this.hereEnds = [];
  }

  private enter(closer: string, what: string): void {
    this.note(what);
    this.outer.push(this.frame);
    this.frame = newFrame(closer);
  }

  private leave(): void {
    this.endCommand();
    this.frame = this.outer.pop() ?? newFrame('');
  }

  private append(text: string): void {
    this.frame.word = (this.frame.word ?? '') + text;
  }

  private endWord(): void {
    const { frame } = this;
    if (frame.word === undefined) return;
    if (frame.operand === 'here') this.hereEnds.push(frame.word);
    if (!frame.operand) frame.words.push(frame.word);
    frame.word = undefined;
    frame.operand = undefined;
  }

  private endCommand(): void {
    this.endWord();
    if (this.frame.words.length > 0) this.result.commands.push(this.frame.words);
    this.frame.words = [];
    this.frame.operand = undefined;
  }

  private note(syntax: string): void {
    this.result.shellSyntax ??= syntax;
  }

  private take(character: string): boolean {
    const isNext = this.line[this.at] === character;
    if (isNext) this.at++;
    return isNext;
  }

  private match(sticky: RegExp): string | undefined {
    sticky.lastIndex = this.at;
    return sticky.exec(this.line)?.[0];
  }

  private endOfLine(): number {
    const end = this.line.indexOf('\n', this.at);
    return end < 0 ? this.line.length : end;
  }
}

function newFrame(closer: string): Frame {
  return { closer, words: [], word: undefined, inQuotes: false };
}
