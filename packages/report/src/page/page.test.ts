import { pngImage } from '@evalq/scripted/testing/png';
import { describe, expect, test } from 'vitest';
import { applyGate } from '../gate/apply-gate.ts';
import { historyEntry } from '../history.ts';
import { useBrowser } from '../testing/browser.ts';
import { aReport, times } from '../testing/runs.ts';
import { renderHistoryHtml } from './history-page.ts';
import { trialDetails } from './page-data.ts';
import { renderHtml } from './report-page.ts';

const open = useBrowser();

const transcript = [
  { role: 'user', text: 'Fix sum.py' },
  {
    role: 'tool',
    call: { name: 'write_file', args: { path: 'sum.py', content: 'a\nb\n' } },
    result: 'written',
  },
];
const NOW = { weak: ['pp', 'pf', 'ff', 'ex', 'ps'], strong: ['pp', 'pp', 'pp', 'pp', 'pp'] };
const BEFORE = { weak: ['pp', 'pp', 'ff', 'ff', 'pp'], strong: ['ff', 'pp', 'pp', 'pp', 'pp'] };
const options = { each: (index) => ({ tags: index === 2 ? ['Math'] : [] }), record: () => ({ transcript }) };
const PAGE = renderHtml(applyGate(aReport(NOW, options), {}, aReport(BEFORE)));

const keys = (page) =>
  page.locator('#grid-rows th').evaluateAll((cells) => cells.map((cell) => cell.firstChild.data));
const focused = (page) => page.evaluate(() => document.activeElement.getAttribute('aria-label'));
const nights = (...runs) =>
  runs.map((report, night) => historyEntry({ ...report, started_at: `2026-01-0${night + 1}T03:00:00.000Z` }));

describe('the report page', () => {
  test('shows the gate, a leaderboard with intervals, both charts and a mark for each trial', async () => {
    const page = await open(PAGE);
    expect(await page.locator('.gate b').textContent()).toBe('✗ Gate failed: regression (exit 3)');
    expect(await page.locator('#leaderboard tbody tr').allTextContents()).toEqual([
      expect.stringMatching(/^strong.*47\.8% to 100%, 5 cases/),
      expect.stringMatching(/^weak.*25%partial: 20% to 40%/),
    ]);
    expect(await page.locator('.chart .dot title').allTextContents()).toEqual([
      expect.stringMatching(/^weak: pass\^1 50% .*partial/),
      expect.stringMatching(/^weak: pass\^2 33.3% .*partial/),
      'strong: pass^1 100% [47.8%, 100%]',
      'strong: pass^2 100% [47.8%, 100%]',
      'weak: 25% at $0.000778 a trial',
      'strong: 100% at $0.001 a trial',
    ]);
    // Each outcome has its own sign, so none rests on colour.
    expect(await page.locator('td:nth-child(2) .marks').allTextContents()).toEqual([
      '✓✓',
      '✓✗',
      '✗✗',
      '!?',
      '✓–',
    ]);
  });

  test('filters and searches its cases', async () => {
    const page = await open(PAGE);
    const found = {};
    for (const filter of ['Flaky', 'Regressed', 'No verdict', 'Failed']) {
      await page.getByRole('radio', { name: filter }).check();
      found[filter] = (await keys(page)).join(' ');
    }
    expect(found).toEqual({
      Flaky: 'core/c1',
      Regressed: 'core/c1',
      'No verdict': 'core/c4',
      Failed: 'core/c1 core/c2 core/c3',
    });
    await page.getByRole('searchbox').fill('math');
    expect(await keys(page)).toEqual(['core/c2']);
    await page.getByRole('searchbox').fill('no such case');
    expect(await page.getByRole('status').textContent()).toBe('No case matches');
  });

  test('works by keyboard alone', async () => {
    const page = await open(PAGE);
    const press = async (...names) => {
      for (const name of names) await page.keyboard.press(name);
    };
    // Past the three tables to the filters.
    await press('Tab', 'Tab', 'Tab', 'Tab', 'ArrowRight');
    expect(await keys(page)).toHaveLength(3);
    await press('Tab', 'Tab', 'ArrowDown', 'ArrowRight');
    expect(await focused(page)).toBe('core/c2 (strong): pass, 2/2 trials passed');
    await press('ArrowUp', 'ArrowLeft', 'Enter');
    const unfolded = () => page.locator('dialog[open] details[open] .checks').allTextContents();
    expect(await unfolded()).toEqual(['✗contains "4"the answer was "5"']);
    expect(await page.locator('.turn pre').allTextContents()).toEqual([
      'Fix sum.py',
      'path: sum.py\ncontent: a\n  b',
      'written',
      '5',
    ]);
    await press('Tab', 'Enter');
    await expect.poll(unfolded, { timeout: 30_000 }).toHaveLength(2);
    await press('Escape');
    expect(await focused(page)).toBe('core/c1 (weak): fail, 1/2 trials passed, flaky, regressed');
  });

  test.each(['light', 'dark'])(
    'has a contrast of 4.5 or more in all its text, in %s',
    async (colorScheme) => {
      const page = await open(PAGE, { colorScheme });
      await page.locator('.mark-f').first().click();
      const { background, faint } = await page.evaluate(() => {
        const luminance = (color) => {
          const [r, g, b] = color.match(/\d+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const behind = (element) => {
          const color = getComputedStyle(element).backgroundColor;
          return color === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : luminance(color);
        };
        const faint = [...document.querySelectorAll('main *')].filter((element) => {
          const ratio = luminance(getComputedStyle(element).color) / behind(element);
          return element.textContent && Math.max(ratio, 1 / ratio) < 4.5;
        });
        return { background: behind(document.body), faint: faint.map(({ outerHTML }) => outerHTML) };
      });
      expect(background > 0.5 ? 'light' : 'dark').toBe(colorScheme);
      expect(faint).toEqual([]);
    },
  );

  test('fits a phone', async () => {
    const page = await open(PAGE, { width: 360 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test('draws a page of rows at a time, and reaches the last of 10,000 trials', async () => {
    const page = await open(renderHtml(aReport([...times(2499, 'pppp'), 'pppf'], options)));
    expect(await page.locator('main *').count()).toBeLessThan(2000);
    await page.getByRole('button', { name: 'Next' }).click();
    expect(await page.getByRole('status').textContent()).toBe('101–200 of 2,500');
    await page.getByRole('radio', { name: 'Failed' }).check();
    await page.getByRole('button', { name: 'core/c2499' }).click();
    expect(await page.locator('dialog summary b').allTextContents()).toHaveLength(4);
    expect(await page.locator('dialog details[open]').textContent()).toContain('Fix sum.py');
  });

  test('of a redacted run says so, and shows only its checks', async () => {
    const page = await open(renderHtml(aReport(['f'], { ...options, manifest: { redact: true } })));
    await page.locator('.cell').click();
    expect(await page.locator('.trial').textContent()).toBe(
      '✗contains "4"This run is redacted, so it has no transcripts.',
    );
  });

  test('draws a run in which nothing ran', async () => {
    const html = renderHtml(applyGate(aReport({ a: ['ss'], b: ['xx'] }), { baseline_target: 'a' }));
    const page = await open(html);
    expect(await page.locator('main').innerText()).not.toMatch(/NaN|undefined|Infinity/);
    expect(await page.locator('.status').allTextContents()).toEqual(['skipped', 'incomplete']);
  });

  test('keeps the transcripts of failures when not all of them fit', () => {
    const record = () => ({ final: 'x'.repeat(50_000) });
    const details = JSON.parse(trialDetails(aReport([...times(1600, 'p'), 'f'], { record })));
    expect(details.at(-1)[0].turns[0].text).toHaveLength(20_001);
    expect(details.at(-2)[0]).toMatchObject({ turns: [], note: expect.stringContaining('evalq show') });
  });
});

describe('the history page', () => {
  test("draws each target's pass^k and cost, night by night, and marks a partial run", async () => {
    const entries = nights(
      aReport({ a: ['pp', 'pp'] }),
      aReport({ a: ['pp', 'ps'] }),
      aReport({ a: ['pf', 'pp'], b: ['ff', 'ff'] }),
    );
    const page = await open(renderHistoryHtml(entries.toReversed()));
    const titles = await page.locator('.chart .dot title').allTextContents();
    expect(titles.map((title) => title.replace(/ \[.*/, '').replace(/2026-01-| 03:00/g, ''))).toEqual([
      ...['a: 01, 100%', 'a: 02, 100%', 'a: 03, 50%', 'b: 03, 0%'],
      ...['a: 01, $0.004', 'a: 02, $0.003', 'a: 03, $0.004', 'b: 03, $0.004'],
    ]);
    expect(await page.locator('figure h2').allTextContents()).toEqual(['pass^2', 'Cost']);
    expect(await page.locator('.hollow').count()).toBe(2);
  });

  test('keeps schedules apart', async () => {
    const runs = ['nightly', 'weekly'].map((schedule) => aReport(['p'], { manifest: { schedule } }));
    const page = await open(renderHistoryHtml(nights(...runs)), { colorScheme: 'dark' });
    expect(await page.locator('.subject').allTextContents()).toEqual(['nightly', 'weekly']);
  });
});

test('the page holds each image once and draws it small, and never draws an SVG', async () => {
  const lamp = { ...pngImage(1000, 500), bytes: 9 };
  const svg = { media_type: 'image/svg+xml', data: btoa('<svg onload="console.log(1)"/>'), bytes: 30 };
  const record = () => ({ transcript: [{ role: 'user', text: 'On?', images: [lamp, svg] }] });
  const html = renderHtml(aReport({ m: ['ff', 'ff'] }, { record }));
  expect([html.split(lamp.data).length, html.includes(svg.data)]).toEqual([2, false]);

  const page = await open(html);
  await page.locator('.marks').first().click();
  const drawn = await page.locator('details[open] img').evaluate(async (image) => {
    await image.decode();
    return [image.naturalWidth, image.width];
  });
  expect(drawn).toEqual([1000, 320]);
  expect(await page.locator('details[open] .turn p').textContent()).toContain('image/svg+xml, 30 bytes');
});
