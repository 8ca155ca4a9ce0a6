// The page of the whole history, and that of 2.1.241 to 2.1.250.

import assert from 'node:assert/strict';
import { assertOnScreen, hash, onPage, openPage, settled, text, texts, visit } from './browser.mjs';

const ROWS = 'section:not([hidden]) tbody tr:not([hidden])', CHANGES = 'section:not([hidden]) li:not([hidden])';
const headings = (page) => texts(page, '#release-list section:not([hidden]) h2');

async function aFieldIsFoundWithItsChanges(page) {
  await page.fill('#search', 'result.resultIndex');
  assert.equal(await text(page, '#count'), '1 change, 1 field');
  const cells = await texts(page, `${ROWS} td`);
  assert.equal(cells.length, (await texts(page, 'section:not([hidden]) .release')).length);
  assert.deepEqual([cells[1], cells.at(-1)], ['–', '●']);
  await page.reload();
  assert.deepEqual([await page.inputValue('#search'), await headings(page)], ['result.resultIndex', ['2.1.268']]);
  await page.fill('#search', 'no such thing at all');
  assert.equal(await text(page, '#count'), '0 changes, 0 fields');
}

async function aReleaseTellsItsChanges(page) {
  await page.fill('#search', '2.1.242');
  assert.deepEqual([hash(page), await headings(page)], ['#2.1.242', ['2.1.242']]);
  assert.match((await texts(page, CHANGES))[0], /the CLI now refuses to start/);
  await assertOnScreen(page, CHANGES);
}

async function linksLeadBetweenReleasesAndFields(page) {
  await visit(page, '#releases');
  const link = page.locator('li a', { hasText: 'added:result.queued_turn_count' });
  await link.click({ trial: true });
  await settled(page);
  await link.click();
  await page.locator(`${ROWS} dd a`, { hasText: '2.1.242' }).first().click();
  await page.waitForURL(/#2.1.242$/);
  await page.goBack();
  assert.equal(hash(page), '#result.queued_turn_count');
  await page.goBack();
  await page.locator('#field-list').waitFor({ state: 'hidden' });
  await settled(page);
  await assertOnScreen(page, 'li a:has-text("added:result.queued_turn_count")');

  await visit(page, '#2.1.24');
  assert(!(await headings(page)).includes('2.1.242'));
  await visit(page, '#2.1.344');
  assert.equal(await text(page, '#message'), '2.1.344 was never published. Its neighbours are 2.1.341 and 2.1.345.');
}

async function valuesHaveDatesAndFitANarrowWindow(page) {
  await page.setViewportSize({ width: 800, height: 800 });
  await visit(page, '#assistant.error');
  assert((await texts(page, `${ROWS} dd`)).some((line) => /^account_on_hold since 2\.1\.\d+/.test(line)));
  await assertOnScreen(page, 'section:not([hidden]) .release:last-child');
  const heights = await page.locator(`${ROWS} .values code`).evaluateAll((all) => all.map((it) => it.offsetHeight));
  assert(heights.length > 3 && new Set(heights).size === 1, `${heights}`);
}

await onPage(async (page) => {
  await aFieldIsFoundWithItsChanges(page);
  await aReleaseTellsItsChanges(page);
  await linksLeadBetweenReleasesAndFields(page);
  await valuesHaveDatesAndFitANarrowWindow(page);
  await openPage(page, 'range');
  await aReleaseTellsItsChanges(page);
  await page.fill('#search', '2.1.358');
  assert.match(await text(page, '#message'), /not on this page, whose releases go from 2.1.241 to 2.1.250/);
});
