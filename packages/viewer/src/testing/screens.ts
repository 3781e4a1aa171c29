import { expect } from 'vitest';

/** Asserts on the texts of what a selector finds, once they have been drawn. */
export function textsOf(page, selector) {
  return expect.poll(() => page.locator(selector).allTextContents(), { timeout: 30_000, interval: 20 });
}

export function focusOf(page) {
  const name = () => document.activeElement.getAttribute('aria-label') ?? document.activeElement.textContent;
  return expect.poll(() => page.evaluate(name), { timeout: 30_000, interval: 20 });
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export const region = (name) => `section[aria-label="${name}"]`;

export const CASE_NAMES = 'table.list tbody th a';

/** What would spoil any screen: text of too little contrast, a value that is not one, or a page wider than its window. */
export function flawsOf(page) {
  return page.evaluate(() => {
    const luminance = (color) => {
      const [r, g, b] = color.match(/\d+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (element) => {
      const color = getComputedStyle(element).backgroundColor;
      return color === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : luminance(color);
    };
    const faint = [...document.querySelectorAll('#app *')].filter((element) => {
      const ratio = luminance(getComputedStyle(element).color) / behind(element);
      return element.textContent && Math.max(ratio, 1 / ratio) < 4.5;
    });
    const isDark = matchMedia('(prefers-color-scheme: dark)').matches;
    return [
      ...faint.map(({ outerHTML }) => outerHTML),
      ...(document.querySelector('#app').innerHTML.match(/.{0,40}(NaN|undefined|Infinity|\[object)/g) ?? []),
      ...(document.documentElement.scrollWidth > innerWidth ? ['too wide'] : []),
      ...(isDark === behind(document.body) < 0.5 ? [] : ['the wrong colours']),
    ];
  });
}
