// The page of a run with --vary, whose client shows only text that has streamed.

import assert from 'node:assert/strict';
import { assertInView, assertOnScreen, onPage, openEntry, press, text, texts, visit } from './browser.mjs';

await onPage(async (page) => {
  assert.match(await text(page, '.variant summary'), /the client fails when /);
  await page.locator('.variant summary').click();
  assert.match((await texts(page, '.variant p')).at(-1), /^to reproduce: conform replay conform-failures/);

  const [should, does] = await texts(page, '#views .differs td');
  assert.notEqual(should, does);
  assert((await texts(page, '#transcript .block.text .body')).includes(should.replace('text: ', '')));
  assert((await page.locator('#views :is(del, ins)').count()) > 0);
  for (const [width, height] of [[1280, 720], [1366, 650], [800, 800]]) {
    await page.setViewportSize({ width, height });
    await visit(page, '');
    await press(page, 'n');
    await assertInView(page, '#views > div', '.differs');
    await assertOnScreen(page, '#views .differs');
    await assertOnScreen(page, '#wire [aria-selected=true]');
  }

  await openEntry(page, 'text.jsonl');
  assert.equal(await page.locator('#views').count(), 0);
});
