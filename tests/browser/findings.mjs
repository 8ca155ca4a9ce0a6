// Findings by keyboard and in small windows, on the page of `team_page`.

import assert from 'node:assert/strict';
import { assertInView, assertOnScreen, currentLine, onPage, press, text, texts, visit } from './browser.mjs';

async function keysReachEveryLineAndCause(page) {
  const labels = await texts(page, '.jump');
  assert(labels.length >= 5 && (await page.locator('.repeats').count()) >= 2);
  for (const label of labels) {
    await press(page, 'n');
    assert.equal(`line ${await currentLine(page)}`, label);
  }
  const cause = page.locator('article[aria-current] details > p').first();
  await press(page, 'Enter');
  assert(await cause.isVisible());
  await press(page, 'Enter');
  assert(await cause.isHidden());
  await press(page, 'ArrowUp', 'Enter');
  assert(await cause.isHidden(), 'after a move, Enter belongs to the wire again');

  await press(page, ']', 'f', 'n');
  assert.match(await text(page, 'article[aria-current] del'), /Good evening/);
  await assertOnScreen(page, 'article[aria-current] del');
}

async function theMarkedLineIsOnScreen(page) {
  for (const [width, height, rows] of [[800, 800, 7], [1366, 650, 10], [400, 700, 6]]) {
    await page.setViewportSize({ width, height });
    await visit(page, '#b/s.jsonl');
    await press(page, 'n');
    await assertInView(page, '#wire', '[aria-selected=true]');
    await assertOnScreen(page, '#wire [aria-selected=true]');
    await assertOnScreen(page, '#transcript .linked');
    const wire = await page.locator('#wire').boundingBox();
    assert(wire.height >= rows * 24, `at ${width} by ${height} the wire is ${wire.height} high`);
  }
}

await onPage(async (page) => {
  await keysReachEveryLineAndCause(page);
  await theMarkedLineIsOnScreen(page);
});
