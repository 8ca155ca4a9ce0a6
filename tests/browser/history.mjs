// The page of the whole history.

import assert from 'node:assert/strict';
import { onPage, text, texts } from './browser.mjs';

await onPage(async (page) => {
  await page.fill('#search', 'result.resultIndex');
  assert.equal(await text(page, '#count'), '1 row');
  assert.deepEqual(await texts(page, 'section:not([hidden]) h2'), ['result']);
  const cells = await texts(page, 'tbody tr:not([hidden]) td[class]');
  assert.equal(cells.length, (await texts(page, 'section:not([hidden]) .release')).length);
  assert.equal(cells.at(-1), '●');
  assert(cells.includes('–'));
  await page.fill('#search', 'no such thing at all');
  assert.equal(await text(page, '#count'), '0 rows');
});
