// The page of a run with a broken pair, a changed snapshot, an altered delta and a file that is no capture.

import assert from 'node:assert/strict';
import { assertInView, currentLine, focused, hash, onPage, openEntry, press, text, texts } from './browser.mjs';

await onPage(async (page) => {
  const names = ['This run', 'changed.jsonl', 'delta.jsonl', 'pair_inbound.jsonl', 'lone-surrogate.jsonl', 'a-sound.jsonl'];
  assert.deepEqual(await texts(page, 'nav span'), names);
  assert.match(await text(page, '#notes'), /junk.jsonl: not a capture/);
  assert(await page.locator('#panes').isHidden());

  await page.evaluate(() => [...']]['].forEach((key) => document.dispatchEvent(new KeyboardEvent('keydown', { key }))));
  assert.equal(await text(page, 'nav [aria-current]'), 'changed.jsonl', 'no key is lost, however fast they come');
  assert.match(await text(page, 'del'), /^-● Good evening/);
  assert.match(await text(page, 'ins'), /^\+● Good morning/);
  await press(page, 'f');
  assert(await page.locator('.diff').isHidden());

  await openEntry(page, 'delta.jsonl');
  await page.fill('#filter', 'process');
  await page.locator('.finding strong').click();
  assert.equal(await focused(page), 'wire');
  assert.equal(`line ${await currentLine(page)}`, (await texts(page, '.jump'))[0]);
  assert.equal(await text(page, '#wire [aria-selected=true] .pill'), 'nothing-dropped');
  assert.match(await text(page, '#source'), /"type": "novel_delta"/);
  assert.equal(await page.locator('#wire .member[aria-selected=true]').count(), 1, 'its run was unfolded');
  await assertInView(page, '#wire', '[aria-selected=true]');

  await openEntry(page, 'pair_inbound.jsonl');
  await press(page, 'n');
  assert.match(await text(page, '#inspected'), /^Line 3 of .*pair_outbound.jsonl · client to CLI/);
  assert.equal(await text(page, '#source'), '{"type":');
  await page.locator('.block.prompt').click();
  assert.equal(await text(page, '#wire .linked.from-client .gist'), await text(page, '.block.prompt .body'));

  await page.goBack();
  await page.locator('#inspected', { hasText: /^Line 3 of .*pair_outbound/ }).waitFor();
  assert.match(hash(page), /pair_outbound.jsonl:3$/);
});
