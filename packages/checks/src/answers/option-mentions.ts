/**
 * How an answer treats a letter. The first three choose it, the most binding first; `named` only brings it up.
 * `doubt` offers it beside a choice, as in "it could also be C".
 */
export type Role = 'final' | 'answer' | 'endorsed' | 'named' | 'doubt' | 'rejected' | 'ignored';

/** Letters that stand together, as in "A, B or C". */
interface Run {
  letters: string[];
  start: number;
  end: number;
  /** Written as an option's label: (B), B), B. or B: */
  labelled: boolean;
  /** The first letter as written. */
  label: string;
}

export interface Mention extends Run {
  role: Role;
  startsLine: boolean;
}

interface Surroundings {
  preceding: string;
  /** To the end of the line. */
  following: string;
  startsLine: boolean;
  /** It is the A of a list that goes on with B, even if that list follows the word "answer". */
  opensList: boolean;
}

/** How much text on each side of a letter is read, and how many letters at each end of an answer. */
const CONTEXT = 160;
const MAX_LETTERS = 1000;

const LETTER =
  /[([]([A-Za-z])[)\]]|(?<![\p{Script=Latin}\d'°/^+#&.-])([A-Za-z])(?![\p{Script=Latin}\d'+#&]|-\w|\.\w)(\)|[.:](?=\s))?/gu;
const JOINER =
  /^[ ,]*(?:(?:and|or|nor|[&/+|;?])[ ,]*)*(?:(?:maybe|perhaps|possibly|also)[ ,]+)?(?:(?:option|choice) )?$/i;

const LEAD_IN = String.raw`(?:[\s:="'-]|\b(?:is|are|be|was|would|should|must|will|seems?|appears?|to|most|likely|probably|clearly|definitely|indeed|actually|therefore|thus|then|here|either|both|the|option|choice|letter)\b)*$`;
const before = (source: string) => new RegExp(`(?:${source})${LEAD_IN}`, 'i');

const FINAL = before(
  String.raw`\bfinal (?:answer|choice)|\b(?:wait|actually|correction|on (?:second thought|reflection)|I meant?)[,.:!]?(?: no[,.]?)?(?: it'?s?| the(?: correct| right)? answer)?`,
);
const ANSWER = before(
  String.raw`\banswer(?: to (?:this|the|your) question)?(?=[\s"']*(?:is|would|should|must|will|seems|appears|here|[:=\n-]|$))|\b(?:correct|right|best|my|closest|accurate|appropriate|likely) (?:option|choice|one|letter|statement|response|answers)|\b(?:I|we)(?:'d|'ll| would| will)? (?:choose|pick|select|say|go with)|(?:^|\n)(?:option|choice) ?:|答案是?|respuesta(?: correcta)? es|réponse est|antwort ist`,
);
const CONCLUSION = before(
  String.raw`\b(?:so|thus|hence|therefore|leaves|leaving|it's|it is|it must|it has to|that's|matches|corresponds to|think|believe|guess),?`,
);
const SUPPOSED =
  /\b(?:if|whether|suppose|assume|(?:might|may|could|some|many|people|students) (?:\w+ )?(?:think|say|believe|guess)|tempting to \w+|(?:don't|not) (?:think|believe)|wrong|incorrect)(?: that)?(?: the)?(?: correct)? $/i;
const DENIED = before(
  String.raw`\bnot|n't|\bneither|\bnever|\bcannot|rather than|instead of|\b(?:rules?|ruled|ruling) out|\beliminat\w+|\bexclud\w+|\bunlike|(?:n't|not) (?:think|believe)(?: that)?(?: it'?s?)?`,
);
const DOUBTED = before(
  String.raw`\b(?:could|might|may|can) (?:also|equally|as well)|\b(?:could|might|may) be|\bor(?: (?:maybe|perhaps|possibly|else))?,?|\b(?:maybe|perhaps|possibly|alternatively|otherwise),?`,
);

const IS = `^,? ?(?:is|are|would be|seems?(?: to be)?|must be|looks) (?:(?:both|all|clearly|indeed|therefore|the|most|only) )*`;
const RIGHT = String.raw`(?:correct|right|true|best|answer)\b(?! (?:only|for|if|when|about|in that))`;
const IS_ANSWER = new RegExp(String.raw`${IS}(?:(?:correct|right|best|my) )?(?:answer|choice|option)\b`, 'i');
const IS_RIGHT = new RegExp(`${IS}${RIGHT}`, 'i');
const IS_WRONG = new RegExp(
  String.raw`${IS}(?:also )?(?:not|wrong|incorrect|false|ruled out)\b|^ (?:isn't|aren't|can't|cannot|does not|doesn't)`,
  'i',
);
const IS_POSSIBLE =
  /^ (?:(?:is|are|seems) (?:(?:also|equally) (?:possible|plausible|correct|right|true|valid)|possible too)|(?:could|might|may) (?:also )?(?:be (?:right|correct|true|the answer)|work)|also works)(?! (?:only|for|if|when|of|in)\b)/i;

/** A verdict after an option's text, as in "B) Mars - correct". */
const SET_OFF = String.raw`(?:^|[-:.,(>] ?|\b(?:this|that|which|it)(?: one| option| statement)?(?: is|'s) )`;
const LINE_RIGHT = new RegExp(
  String.raw`${SET_OFF}(?:the )?(?:correct|right|true|yes)(?: answer| option| choice| one)?(?: ?[-.,:;!)]| because| ?$)| is correct\b|[✓✔✅]`,
  'i',
);
const LINE_WRONG = new RegExp(
  String.raw`${SET_OFF}(?:incorrect|wrong|false|no|not (?:correct|right|true))(?: ?[-.,:;!)]| because| ?$)| is (?:incorrect|wrong|not correct)\b|[✗✘❌]`,
  'i',
);

/** Each place where a text, free of markup, has one of `letters` as an option, and what it says of it. */
export function mentionsIn(text: string, letters: string): Mention[] {
  const mentions: Mention[] = [];
  let optionTextEnd = 0;
  for (const run of runsIn(text, letters)) {
    const surroundings = surroundingsOf(run, text);
    const { preceding, following, startsLine } = surroundings;
    let role = roleOf(run, surroundings);
    // "D) Both A and B are correct" chooses D alone, and "A) Mars or B) Venus" does not choose A alone.
    if (run.start < optionTextEnd && role !== 'final' && role !== 'answer') {
      const isNext = run.labelled && /(?:\b(?:or|and)|[,;/]) $/.test(preceding) && !IS_WRONG.test(following);
      const isOffered = role === 'doubt' && !/\bor $/.test(preceding);
      role = isNext || isOffered ? 'doubt' : 'ignored';
    }
    const endsSentence = role === 'rejected' && !startsLine && run.label.endsWith('.');
    if (
      run.labelled &&
      role !== 'ignored' &&
      !endsSentence &&
      !/^\s*[.,;]|^ (?:is|because|since|as)\b/.test(following)
    )
      optionTextEnd = run.end + following.search(/[.!?](?: |$)|$/);
    // In "The answer is B, A is wrong" the run holds two statements.
    const isSplit = (role === 'answer' || role === 'final') && IS_WRONG.test(following);
    mentions.push({ ...run, letters: isSplit ? run.letters.slice(0, 1) : run.letters, role, startsLine });
  }
  return mentions;
}

function surroundingsOf({ start, end, letters }: Run, text: string): Surroundings {
  const preceding = text.slice(Math.max(0, start - CONTEXT), start);
  const [following = '', next = ''] = text.slice(end, end + 2 * CONTEXT).split(/\n+/, 2);
  const startsLine = /(?:^|\n)[ "'>#•-]*(?:\d\. )?(?:(?:option|choice) )?$/i.test(preceding);
  return {
    preceding,
    following,
    startsLine,
    opensList: startsLine && letters[0] === 'A' && /^\W*B[.):]/.test(next),
  };
}

function roleOf(run: Run, { preceding, following, startsLine, opensList }: Surroundings): Role {
  const endsClause = /^\s*(?:$|[.,;:!?"'(-]|because\b|since\b|as\b)/.test(following);
  const isMarked = run.labelled || endsClause;
  const isWrong =
    IS_WRONG.test(following) || (startsLine && LINE_WRONG.test(following) && !LINE_RIGHT.test(following));
  if (DENIED.test(preceding)) return 'rejected';

  const statement = FINAL.exec(preceding) ?? ANSWER.exec(preceding);
  if (statement && !opensList) {
    if (SUPPOSED.test(preceding.slice(0, statement.index))) return 'ignored';
    if (IS_WRONG.test(following) && run.letters.length === 1) return 'rejected';
    if (DOUBTED.test(preceding.slice(0, statement.index).replace(/the $/i, ''))) return 'doubt';
    const isFinal = FINAL.test(preceding);
    if (!isFinal || isMarked || /answer/i.test(statement[0])) return isFinal ? 'final' : 'answer';
  }
  if (IS_POSSIBLE.test(following) || (isMarked && DOUBTED.test(preceding))) return 'doubt';
  if (isWrong) return 'rejected';
  if (IS_ANSWER.test(following)) return 'answer';
  if (IS_RIGHT.test(following) || (startsLine && run.labelled && LINE_RIGHT.test(following)))
    return 'endorsed';
  if (isMarked && CONCLUSION.test(preceding)) return 'endorsed';
  const isLabel = run.labelled && !/^\w[.:]$/.test(run.label);
  const isNamed =
    isLabel ||
    /\b(?:option|choice)s? $/i.test(preceding) ||
    (startsLine && (isMarked || /^ \p{Lu}/u.test(following)));
  return isNamed || (endsClause && /(?:[.!?:;] |\b(?:is|be) )$/.test(preceding)) ? 'named' : 'ignored';
}

function runsIn(text: string, letters: string): Run[] {
  const found = [...text.matchAll(LETTER)].filter((match) => isOption(match, text, letters));
  const runs: Run[] = [];
  for (const match of found.length > 2 * MAX_LETTERS
    ? found.toSpliced(MAX_LETTERS, found.length - 2 * MAX_LETTERS)
    : found) {
    const [label, enclosed, bare = ''] = match;
    const letter = (enclosed ?? bare).toUpperCase();
    const [start, end] = [match.index, match.index + label.length];
    const labelled = label.length > 1;
    const last = runs.at(-1);
    if (last && continuesRun(last, start, label, text))
      Object.assign(last, { end, labelled }).letters.push(letter);
    else runs.push({ letters: [letter], start, end, labelled, label });
  }
  return runs;
}

function continuesRun(run: Run, start: number, label: string, text: string): boolean {
  const gap = text.slice(run.end, start);
  if (gap.length > 40 || !JOINER.test(gap)) return false;
  // After a label, a bare letter starts the option's text; after a full stop, a word starts a new sentence.
  if (gap.trim() === '') return label.length > 1 || !run.labelled;
  if (text[run.end - 1] === '.') return false;
  // In "D) A and C or B) Mars", the run belongs to the text of D.
  if (!run.labelled && /^\w\) \w/.test(text.slice(start, start + 4))) return false;
  return !gap.includes(';') || !DENIED.test(text.slice(Math.max(0, run.start - CONTEXT), run.start));
}

/** Tells an option's letter from the article, the pronoun, and a variable. */
function isOption(match: RegExpExecArray, text: string, letters: string): boolean {
  const [label, enclosed, bare = ''] = match;
  const letter = enclosed ?? bare;
  if (!letters.includes(letter.toUpperCase())) return false;
  const preceding = text.slice(Math.max(0, match.index - 20), match.index);
  const following = text.slice(match.index + label.length, match.index + label.length + 20);
  if (enclosed) return !/[A-Za-z\d]$/.test(preceding);
  if (/^ ?=/.test(following)) return false;
  if (letter !== letter.toUpperCase()) {
    const standsAlone = label.length > 1 || /^\.?\s*$|^(?: or |, | and )[a-z]\b/.test(following);
    return standsAlone && /(?:^|\n|\b(?:is|option|choice|or|and) |[:,] ?)$/i.test(preceding);
  }
  if (label.length > 1 || !/^ [\p{L}\d]/u.test(following)) return true;
  if (letter === 'I') return /^ (?:is|because)\b/.test(following);
  const opensSentence = /(?:^|[\n.!?:)"-]) ?$/.test(preceding);
  return (
    letter !== 'A' ||
    !opensSentence ||
    /^ (?:(?:is|and|or|because|since|as|would|seems|could|might)\b|[B-Z]\b)/.test(following)
  );
}
