import { printable } from '@evalq/core';
import xterm from '@xterm/headless';
import { marked } from 'marked';
import { beforeAll, describe, expect, test } from 'vitest';
import { historyEntry } from '../history.ts';
import { useBrowser } from '../testing/browser.ts';
import { HOSTILE, hostileReport } from '../testing/hostile-run.ts';
import { renderCase } from './case.ts';
import { renderHistory } from './history.ts';
import { renderJunit } from './junit.ts';
import { renderMarkdown } from './markdown.ts';
import { renderTerminal } from './terminal.ts';

const open = useBrowser();
const HARMLESS = hostileReport('harmless');

let page;
beforeAll(async () => {
  page = await open();
});

/** The elements that Chromium's parser finds in `source`, and the text of those that match `selector`. */
async function parsed(source, type, selector) {
  return page.evaluate(
    ([source, type, selector]) => {
      const all = (query) => [...new DOMParser().parseFromString(source, type).querySelectorAll(query)];
      const elements = all('*').map((element) =>
        [element.localName, ...element.getAttributeNames()].join(' '),
      );
      return { elements, texts: all(selector).map(({ textContent }) => textContent) };
    },
    [source, type, selector],
  );
}

describe.each(HOSTILE.map((text, index) => [index, text]))('hostile text %i stays text', (_, text) => {
  const report = hostileReport(text);
  const shown = printable(text).toWellFormed().replace('\uffff', '\ufffd');

  /** The same elements as harmless text gives. */
  async function textsOf(render, type, selector) {
    const found = await parsed(render(report), type, selector);
    expect(found.elements).toEqual((await parsed(render(HARMLESS), type, selector)).elements);
    return found.texts;
  }

  test('in JUnit', async () => {
    const [failure, error] = await textsOf(renderJunit, 'text/xml', 'failure, error');
    expect([failure, error]).toEqual([`${shown}: ${shown}`, `candidate error: ${shown}`]);
  });

  test('in Markdown', async () => {
    const texts = await textsOf((one) => marked(renderMarkdown(one), { gfm: true }), 'text/html', 'li, pre');
    expect(texts).toContain(`provider error: ${shown}`);
    expect(texts).toContain(`Gave up on scripted/other: ${shown.replace(/\s+/g, ' ')}`);
  });

  test('in a terminal', async () => {
    const options = { color: true };
    const output =
      renderTerminal(report, options) +
      renderCase(report, 'c0', options) +
      renderHistory([historyEntry(report)]);
    const terminal = new xterm.Terminal({ cols: 800, rows: 250, convertEol: true, allowProposedApi: true });
    const events = [];
    terminal.onTitleChange((title) => events.push(title));
    terminal.onBell(() => events.push('bell'));
    await new Promise((done) => terminal.write(Buffer.from(output), done));

    // Every line is on the screen as it was written: nothing was erased, moved or obeyed but evalq's own colours.
    const written = output
      .toWellFormed()
      .replace(new RegExp(`${'\x1b'}\\[(0|1|2|31|32|33)m`, 'g'), '')
      .split('\n');
    const screen = written.map((_, row) => terminal.buffer.active.getLine(row).translateToString(true));
    expect(screen).toEqual(written);
    expect(events).toEqual([]);
    expect(screen).toContain(`    │ ${printable(text).toWellFormed().split('\n')[0]}`);
    expect(screen.filter((line) => /^\s*(::|# Gate)|##(vso)?\[/.test(line))).toEqual([]);
  });
});
