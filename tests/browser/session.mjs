// The page of subagent-text.jsonl, by mouse and by keyboard.

import assert from 'node:assert/strict';
import { assertInView, currentLine, focused, onPage, press, settled, text, texts, visit } from './browser.mjs';

async function blocksAndLinesLeadToEachOther(page) {
  const level = (words) => page.locator('.block.text', { hasText: words }).getAttribute('aria-level');
  assert.deepEqual([await level('I will send'), await level('Seven hulls')], ['1', '2']);
  await page.locator('.block', { hasText: 'The harbour is fairly busy.' }).click();
  assert.deepEqual(await texts(page, '#wire .linked .kind'), ['content_block_start', 'text_delta', 'assistant']);
  await assertInView(page, '#wire', '.linked');

  await page.locator('.line', { hasText: '[redacted_thinking]' }).click();
  assert.match(await text(page, '#transcript .linked'), /Some thinking was redacted/);
  assert.equal(JSON.parse(await text(page, '#source')).message.content[0].type, 'redacted_thinking');
  await press(page, 'Escape');
  assert(await page.locator('#inspector').isHidden());
}

async function thinkingUnfolds(page) {
  assert.deepEqual(await texts(page, '.thinking .body'), []);
  assert.equal(await page.locator('.thinking[aria-expanded]').count(), 1, 'the redaction note is no foldout');
  await page.locator('.thinking .fold').click();
  assert.deepEqual(await texts(page, '.thinking .body'), ['Four at the pier and three at anchor.']);
  await press(page, 'Enter');
  assert.deepEqual(await texts(page, '.thinking .body'), []);
}

async function filters(page) {
  await page.getByRole('button', { name: /^user/ }).click();
  await page.getByRole('button', { name: /^result/ }).click();
  assert.deepEqual(await texts(page, '#wire .kind'), ['user', 'user', 'user', 'result']);
  await press(page, '/');
  await page.keyboard.type('SEVEN HULLS');
  assert.match(await text(page, '#count'), /^1 of \d+ lines$/);
  await press(page, 'Escape');
  await page.fill('#filter', 'system/task_started');
  assert.deepEqual(await texts(page, '#wire .kind'), ['system/task_started']);
  await page.fill('#filter', '(.*');
  assert.deepEqual(await texts(page, '#wire .kind'), []);

  await page.locator('.block.prompt').click();
  assert.equal(await page.inputValue('#filter'), '', 'a filter that hides the block is cleared');
  assert.deepEqual(await texts(page, '#wire .linked .gist'), ['Have someone look at the harbour.']);
}

async function keyboard(page) {
  await visit(page, '');
  const stops = [];
  while (stops.at(-1) !== 'wire' && stops.length < 30) stops.push(await press(page, 'Tab').then(() => focused(page)));
  assert.deepEqual(stops.filter(Boolean), ['copy', 'theme', 'transcript', 'filter', 'wire']);

  await press(page, 't', 'ArrowDown', 'ArrowDown');
  assert.match(await text(page, '#transcript [aria-selected=true]'), /I will send a lookout/);
  const ring = (row) => getComputedStyle(row, '::after').borderTopWidth;
  assert.equal(await page.locator('#transcript [aria-selected=true]').evaluate(ring), '2px');
  await press(page, 'w', 'ArrowDown');
  assert.equal(await text(page, '#source'), 'I will send a lookout.');
  const run = await currentLine(page);
  await press(page, 'Enter');
  assert.deepEqual(await texts(page, '#wire .member .gist'), ['I will send a ', 'lookout.']);
  await press(page, 'j', 'j');
  assert.equal(await currentLine(page), run + 1);
  await press(page, 'ArrowLeft');
  assert.deepEqual([await currentLine(page), await texts(page, '#wire .member')], [run, []]);
  await press(page, 'End');
  assert.equal(await text(page, '#wire [aria-selected=true] .kind'), 'process/exit');
  await assertInView(page, '#wire', '[aria-selected=true]');
}

/** It takes the arrow keys, and its transcript follows a line that has no block. */
async function freshPage(page) {
  await page.setViewportSize({ width: 700, height: 480 });
  await visit(page, '');
  await press(page, 'ArrowDown', 'ArrowDown');
  assert.equal(await currentLine(page), 2);
  await press(page, 'End');
  assert.equal(await page.locator('#transcript .linked').count(), 0);
  await assertInView(page, '#transcript', '.block:has-text("The harbour is fairly busy.")');
  await press(page, 'Home');
  await assertInView(page, '#transcript', '.block.prompt');
  await page.setViewportSize({ width: 1280, height: 720 });
}

async function themes(page) {
  const isDark = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128);
  assert(!(await isDark()));
  await page.emulateMedia({ colorScheme: 'dark' });
  assert(await isDark());
  await press(page, 'd');
  assert(!(await isDark()));
  await page.click('#theme');
  await page.emulateMedia({ colorScheme: 'light' });
  assert(await isDark());
  await page.reload();
  assert(await isDark(), 'the choice outlasts a reload');
}

async function narrow(page) {
  await page.setViewportSize({ width: 360, height: 640 });
  await settled(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  for (const pane of ['#transcript', '#wire']) {
    const { width, height } = await page.locator(pane).boundingBox();
    assert(width === 360 && height > 120, `${pane} is ${width} by ${height}`);
  }
}

await onPage(async (page) => {
  for (const check of [blocksAndLinesLeadToEachOther, thinkingUnfolds, filters, keyboard, freshPage, themes, narrow]) {
    await check(page);
  }
});
