// The page of a gate in which `text` has drifted and `api-error` has not.

import assert from 'node:assert/strict';
import { onPage, openEntry, press, text, texts } from './browser.mjs';

await onPage(async (page) => {
  assert.deepEqual(await texts(page, 'nav .failed span'), ['Drift', 'text.jsonl']);
  assert.equal(await text(page, 'nav [aria-current]'), 'Drift');
  assert.match(await text(page, 'del'), /^-● <b>Good evening/);
  assert.match(await text(page, 'ins'), /^\+● Good morning/);

  await page.locator('#notes').getByRole('link', { name: 'text' }).first().click();
  await page.locator('#notes h2', { hasText: 'text.jsonl' }).waitFor();
  assert.match(await text(page, 'ins'), /^\+● Good morning/);
  await press(page, 'n');
  assert.match(await text(page, '#source'), /"num_turns": 1/);

  // The gate deletes a recording that passed, but only after it has made the page.
  await openEntry(page, 'api-error.jsonl');
  assert.deepEqual(await texts(page, '.omission'), []);
  assert.equal(await page.locator('.block.prompt').count(), 1);
});
