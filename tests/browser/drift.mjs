// The page of `drift_page`, with the client's source.

import assert from 'node:assert/strict';
import { assertInView, assertOnScreen, currentLine, hash, onPage, press, settled, text, texts, visit } from './browser.mjs';

const oldLine = async (page) => Number(await text(page, '#old-wire [aria-selected=true] .number'));

async function theIndexLeadsToEachGroup(page) {
  await page.setViewportSize({ width: 700, height: 480 });
  await settled(page);
  await press(page, 'PageDown');
  await page.waitForFunction(() => document.getElementById('notes').scrollTop > 0);
  await visit(page, '');
  const index = await texts(page, '.index a');
  assert.deepEqual([index[0], index.at(-1).replace(/^\d+ /, '')], ['1 Breaks your client', 'Does not concern your client']);
  await page.locator('.index a').last().click();
  await page.waitForURL(/#drift@other$/);
  await assertOnScreen(page, 'h3[data-anchor=other]');
  assert.match(await text(page, '.change.error .mention'), /^Named at client.ts:2 if .*<b>\$\{message.num_turns/);
  await page.setViewportSize({ width: 1280, height: 720 });
}

async function aChangeOpensBothRecordings(page) {
  // Only the first capture has the change's example, and only there are the two sides a line apart.
  for (const [name, shift] of [['a', 1], ['b', 0]]) {
    await visit(page, '#drift');
    await page.locator('.change.error .names').getByRole('link', { name, exact: true }).click();
    await page.locator('#old-source').waitFor();
    assert.equal(hash(page), `#new/${name}.jsonl@retyped:result.num_turns`);
    await page.reload();
    assert.match(await text(page, '#old-source'), /"num_turns": "1"/);
    assert.match(await text(page, '#source'), /"num_turns": 1/);
    assert.equal(await currentLine(page), (await oldLine(page)) + shift);
    for (const side of ['old-', '']) {
      await assertInView(page, `#${side}wire`, '[aria-selected=true]');
      await assertInView(page, `#${side}source`, 'mark');
    }
    assert.match(await text(page, 'article[aria-current] .mention'), /client.ts:2/);
  }
}

async function theSidesFollowEachOther(page) {
  await visit(page, '#old/a.jsonl:5');
  assert.deepEqual([await oldLine(page), await currentLine(page)], [5, 6]);
  await press(page, 'ArrowUp');
  assert.deepEqual([await oldLine(page), await currentLine(page), hash(page)], [4, 5, '#old/a.jsonl:4']);
  await press(page, '/', ...'result', 'Enter');
  assert.deepEqual([await page.inputValue('#old-filter'), await page.inputValue('#filter')], ['result', '']);
  await press(page, 'o');
  assert((await page.locator('#transcript').isVisible()) && (await page.locator('#old-wire').isHidden()));
  await page.getByRole('button', { name: 'Old recording' }).click();
  assert(await page.locator('#old-wire').isVisible());

  await visit(page, '#new/a.jsonl@no-such-change');
  assert.match(await text(page, '#message'), /no change no-such-change in a.jsonl/);
}

async function aChangeOfWordsOpensWhereTheyAre(page) {
  await visit(page, '#new/a.jsonl');
  for (let left = 5; left > 0 && !/wording/.test(hash(page)); left--) await press(page, 'n');
  assert.match(await text(page, '#old-source'), /Good evening/);
  assert.match(await text(page, '#source'), /Good morning/);
}

async function aChangeHasAnAddressAndBackKeepsThePlace(page) {
  await page.setViewportSize({ width: 700, height: 480 });
  await visit(page, '');
  assert.match(await text(page, '#summary'), /compared with 2\.1\.\d+$/);
  await page.locator('.change', { hasText: 'novelty' }).locator('.title a').click();
  assert.equal(hash(page), '#drift@added:result.novelty');
  await page.reload();
  await assertOnScreen(page, 'article[aria-current]');

  await visit(page, '');
  const link = page.locator('.names a').last(), top = () => page.evaluate(() => document.getElementById('notes').scrollTop);
  await page.locator('.change details[open] summary').first().click();
  await link.scrollIntoViewIfNeeded();
  const left = await top();
  assert(left > 0);
  await link.click();
  await page.locator('#source').waitFor();
  await page.goBack();
  await link.waitFor();
  assert.deepEqual([await top(), await page.locator('.change details:not([open])').count()], [left, 1]);
}

await onPage(async (page) => {
  await theIndexLeadsToEachGroup(page);
  await aChangeOpensBothRecordings(page);
  await theSidesFollowEachOther(page);
  await aChangeOfWordsOpensWhereTheyAre(page);
  await aChangeHasAnAddressAndBackKeepsThePlace(page);
});
