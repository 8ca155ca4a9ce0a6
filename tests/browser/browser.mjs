// Opens the page that the command line names, and holds it to what every page promises.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const [executablePath, file] = process.argv.slice(2);
let address = pathToFileURL(file).href;
const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];

/** Runs `check` on the page, which must make no request, log no error and open no dialog meanwhile. */
export async function onPage(check, options = {}) {
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true, ...options });
    const events = [];
    page.on('request', (request) => request.url().split('#')[0] === address || events.push(request.url()));
    page.on('console', (message) => events.push(message.text()));
    page.on('pageerror', (error) => events.push(error.stack));
    page.on('dialog', (dialog) => events.push(dialog.message()) && dialog.dismiss());
    const start = performance.now();
    await page.goto(address);
    await check(page, { events, openedIn: performance.now() - start });
    assert.deepEqual(events, []);
  } finally {
    await browser.close();
  }
}

export const texts = (page, selector) => page.locator(selector).allTextContents();

export const text = (page, selector) => page.locator(selector).textContent();

export const focused = (page) => page.evaluate(() => document.activeElement.id);

export const currentLine = async (page) => Number(await text(page, '#wire [aria-selected=true] .number'));

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Waits for the page to answer a scroll or a change of size. */
export const settled = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

/** Asserts that a row lies wholly inside its pane. */
export async function assertInView(page, pane, selector) {
  const [outer, inner] = await Promise.all([pane, `${pane} ${selector}`].map((it) => page.locator(it).first().boundingBox()));
  assert(inner.y >= outer.y - 1 && inner.y + inner.height <= outer.y + outer.height + 1, JSON.stringify([outer, inner]));
}

/** Asserts that an element lies wholly inside the window. */
export async function assertOnScreen(page, selector) {
  const box = await page.locator(selector).first().boundingBox(), { width, height } = page.viewportSize();
  assert(box.x >= 0 && box.y >= -1 && box.x + box.width <= width && box.y + box.height <= height + 1, JSON.stringify(box));
}

export const hash = (page) => new URL(page.url()).hash;

/** Opens the page afresh, as a link from elsewhere does. */
export async function visit(page, hash) {
  await page.goto('about:blank');
  await page.goto(address + hash);
}

/** The names of all the pages in this one's folder. */
export const pageNames = () => readdirSync(dirname(file)).map((name) => basename(name, '.html'));

export async function openPage(page, name) {
  address = pathToFileURL(join(dirname(file), `${name}.html`)).href;
  await page.goto(address);
}

export async function openEntry(page, name) {
  await page.locator('nav a', { hasText: name }).click();
  await page.locator('#notes h2', { hasText: name }).waitFor();
}
