// A page for each rule about the view, named for the rule.

import assert from 'node:assert/strict';
import { assertInView, assertOnScreen, onPage, openPage, pageNames, text } from './browser.mjs';

await onPage(async (page) => {
  for (const rule of pageNames()) {
    await openPage(page, rule);
    await page.locator(`.finding[data-rule=${rule}] .jump`).first().click();
    assert.equal(await text(page, '#views summary code'), rule);
    const marked = await page.locator('#views :is(del, ins)').allTextContents();
    assert(marked.some((words) => /\S/.test(words)), `${rule} marks only ${JSON.stringify(marked)}`);
    await assertInView(page, '#views > div', ':is(del, ins)');
    await assertOnScreen(page, '#views :is(del, ins)');
  }
});
