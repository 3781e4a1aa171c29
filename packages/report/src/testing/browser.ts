import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** It can reach files and loopback, and nothing else. */
export function launchBrowser() {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((dir) => NAMES.map((name) => join(dir, name)));
  const executablePath = process.env.EVALQ_CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('These tests need Chromium: put it on PATH, or set EVALQ_CHROMIUM.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

/** Gives a function that opens `html` as a file in Chromium. A test fails if its page logs or asks for anything. */
export function useBrowser() {
  let browser;
  let page;
  let directory;
  let files = 0;
  const problems: string[] = [];
  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), 'evalq-pages-'));
    browser = await launchBrowser();
    page = await browser.newPage();
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('console', (message) => problems.push(message.text()));
    page.on(
      'request',
      (request) => request.url().startsWith(pathToFileURL(directory).href) || problems.push(request.url()),
    );
  });
  afterEach(() => expect(problems.splice(0)).toEqual([]));
  afterAll(async () => {
    await browser?.close();
    rmSync(directory, { recursive: true, force: true });
  });

  return async (html = '', { colorScheme = 'light', width = 1280, hash = '' } = {}) => {
    const path = join(directory, `${files++}.html`);
    writeFileSync(path, html);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.goto(pathToFileURL(path).href + hash);
    return page;
  };
}
