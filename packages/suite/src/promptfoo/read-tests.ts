import { suggest } from '../nearest.ts';
import { errorAt, type Place } from '../place.ts';
import { nodeOf } from '../yaml/data-nodes.ts';
import { childOf, isNull, type Node } from '../yaml/node.ts';
import { csvTests } from './csv-tests.ts';
import { asList, CODE_FILE, dataOf, entriesIn, type Source, textIn } from './source.ts';

/** A test with its defaults merged in. */
export interface Test {
  place: Place;
  description?: string;
  vars: Map<string, Node>;
  options: Map<string, Node>;
  metadata: Map<string, Node>;
  assertions: Node[];
  threshold?: Node;
  /** What of it cannot be carried over, as listed. */
  losses: string[];
}

const TEST_KEYS = ['description', 'vars', 'options', 'metadata', 'assert', 'threshold'];

const SCENARIO_KEYS = ['description', 'config', 'tests'];

const OPTIONS =
  `prefix suffix transform postprocess provider rubricPrompt disableVarExpansion disableDefaultAsserts
  repeat runSerially`.split(/\s+/);

/** `fields` are the names that the prompts use, by which a table's header is found. */
export async function readTests(config: Node, fields: readonly string[], source: Source): Promise<Test[]> {
  const defaults = source.include(childOf(config, 'defaultTest'));
  const listed = async (written: Node | undefined) => {
    const nodes: Node[][] = [];
    for (const item of asList(written)) nodes.push(await testsIn(item, fields, source));
    return nodes.flat();
  };
  const [own, scenarios] = [asList(childOf(config, 'tests')), asList(childOf(config, 'scenarios'))];
  const empty = [nodeOf({}, config)];
  const written = own.length + scenarios.length === 0 ? empty : await listed(childOf(config, 'tests'));
  const tests = written.map((test) => merge(defaults, [test], source));
  for (const scenario of scenarios.flatMap((item) => asList(source.include(item)))) {
    const stray = entriesIn(scenario).find(({ name }) => !SCENARIO_KEYS.includes(name));
    if (stray)
      throw errorAt(
        stray.key,
        `unknown key "${stray.name}" in a scenario; ${suggest(stray.name, SCENARIO_KEYS)}`,
      );
    if (asList(childOf(scenario, 'config')).length === 0)
      throw errorAt(scenario, 'a scenario needs a config, or none of its tests would run');
    const inner = childOf(scenario, 'tests') ? await listed(childOf(scenario, 'tests')) : empty;
    for (const shared of await listed(childOf(scenario, 'config')))
      for (const test of inner) tests.push(merge(defaults, [shared, test], source));
  }
  return tests;
}

async function testsIn(item: Node, fields: readonly string[], source: Source): Promise<Node[]> {
  const reference = textIn(childOf(item, 'path') ?? item);
  if (reference === undefined) return [item];
  if (CODE_FILE.test(reference) || /^(?!file:)\w+:\/\/|\{\{/.test(reference)) {
    source.notes.add(
      'lost',
      item,
      `the tests of ${reference.replace(/\?.*/s, '')}, which are not in a data file: export them to one`,
    );
    return [];
  }
  const tests: Node[][] = [];
  for (const file of source.glob(reference, item))
    tests.push(/\.(csv|xlsx)$/i.test(file.path) ? await csvTests(file, fields) : asList(source.data(file)));
  return tests.flat();
}

/** Of two layers the later wins, except that their assertions add up. */
function merge(defaults: Node | undefined, own: readonly Node[], source: Source): Test {
  const layers = defaults && !isNull(defaults) ? [defaults, ...own] : own;
  const notMap = layers.find(({ kind }) => kind !== 'map');
  if (notMap) throw errorAt(notMap, 'a test must be keys with values, such as vars and assert');
  const last = (key: string, among = layers) =>
    among.flatMap(entriesIn).findLast(({ name }) => name === key)?.value;
  const joined = (key: string) => {
    const maps = layers.flatMap((layer) => mapsIn(childOf(layer, key), source));
    return new Map(
      maps.flatMap((map) => [...map.entries].map(([name, { value }]) => [name, value] as const)),
    );
  };

  const options = joined('options');
  const unknown = [
    ...layers.flatMap(entriesIn).flatMap(({ name, key }) => (TEST_KEYS.includes(name) ? [] : { name, key })),
    ...[...options].flatMap(([name, key]) =>
      OPTIONS.includes(name) ? [] : { name: `options.${name}`, key },
    ),
  ];
  const asserting = dataOf(options.get('disableDefaultAsserts')) === true ? own : layers;
  return {
    place: own.at(-1) ?? { file: source.file.name },
    description: textIn(last('description', own)),
    vars: joined('vars'),
    options,
    metadata: joined('metadata'),
    assertions: asserting
      .flatMap((layer) => asList(childOf(layer, 'assert')))
      .flatMap((item) => asList(source.include(item))),
    threshold: last('threshold'),
    losses: unknown.map(({ name, key }) => source.notes.add('lost', key, `a test's ${name}`)),
  };
}

/** Keys with values, written in place or in files. */
function mapsIn(written: Node | undefined, source: Source) {
  return asList(written)
    .flatMap((item) => {
      const reference = textIn(item);
      return reference === undefined ? item : source.glob(reference, item).map((file) => source.data(file));
    })
    .map((node) => {
      if (node.kind !== 'map') throw errorAt(node, 'expected keys with values');
      return node;
    });
}
