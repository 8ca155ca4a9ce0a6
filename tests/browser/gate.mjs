// The page of a gate in which `text` has drifted and `api-error` has not.

import assert from 'node:assert/strict';
import { hash, onPage, openEntry, press, text, texts } from './browser.mjs';

await onPage(async (page) => {
  assert.deepEqual(await texts(page, 'nav .failed span'), ['Drift', 'text.jsonl']);
  assert.equal(await text(page, 'nav [aria-current]'), 'Drift');
  assert.match(await text(page, 'del'), /^-● <b>Good evening/);
  assert.match(await text(page, 'ins'), /^\+● Good morning/);

  await page.locator('.change', { hasText: 'num_turns' }).getByRole('link', { name: 'text' }).click();
  await page.locator('#notes h2', { hasText: 'text.jsonl' }).waitFor();
  assert.match(await text(page, 'ins'), /^\+● Good morning/);
  assert.match(await text(page, '#source'), /"num_turns": 1/);
  assert.match(await text(page, '#old-source'), /"num_turns": "1"/);
  await press(page, 'w', 'ArrowUp');
  const line = await text(page, '#inspected');
  assert.match(hash(page), /text.jsonl:\d+$/);
  await page.reload();
  assert.equal(await text(page, '#inspected'), line);

  // The gate deletes a recording that passed, but only after it has made the page.
  await openEntry(page, 'api-error.jsonl');
  assert.deepEqual(await texts(page, '.omission'), []);
  assert.equal(await page.locator('.block.prompt').count(), 1);
});
