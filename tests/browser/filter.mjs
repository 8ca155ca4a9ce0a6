// The filter and the blocks, on the page of `team_page`.

import assert from 'node:assert/strict';
import { assertInView, currentLine, onPage, press, settled, text, texts, visit } from './browser.mjs';

async function theFilterKeepsThePlace(page) {
  await visit(page, '#50% #1 é.jsonl:28');
  await press(page, 'Escape');
  const scrollTop = () => page.locator('#wire').evaluate((view) => view.scrollTop);
  await page.locator('#wire').evaluate((view) => (view.scrollTop -= 31));
  await settled(page);
  const place = async () => [await currentLine(page), await scrollTop(), await text(page, '#inspected')];
  const before = await place(), kind = page.getByRole('button', { name: /^result/ });
  assert(before[1] > 100);
  const detours = {
    'a kind on and off': () => kind.click().then(() => kind.click()),
    'a mistyped letter': () => page.focus('#filter').then(() => press(page, '~', 'Backspace')),
    'Esc in the empty box': () => press(page, '/', 'Escape'),
    'Esc with no filter': () => press(page, 'Escape'),
  };
  for (const [name, detour] of Object.entries(detours)) {
    await detour();
    await settled(page);
    assert.deepEqual(await place(), before, name);
  }

  await page.fill('#filter', 'process/start');
  await page.locator('.line').click();
  await page.fill('#filter', '');
  assert.equal(await currentLine(page), 1, 'a line chosen under the filter is the new place');
  await assertInView(page, '#wire', '[aria-selected=true]');
}

async function aFilteredRunHasTheTextThatWasSent(page) {
  await visit(page, '#a/s.jsonl');
  await page.fill('#filter', 'ha');
  const sent = 'A week has 168 hours, so three weeks have three times that.';
  await page.locator('.run .gist').first().click();
  assert.deepEqual([await text(page, '#source'), (await texts(page, '.run .gist'))[0]], [sent, sent]);
  assert.match((await texts(page, '.run .tag'))[0], /^2 of \d lines$/);
}

async function theFilterFindsWhatThePageShows(page) {
  await page.fill('#filter', '168 hours');
  assert.deepEqual(await texts(page, '#wire .kind'), ['thinking_delta', 'assistant']);
  assert.deepEqual(await texts(page, '#wire mark'), ['168 hours', '168 hours']);
  await page.locator('.run .tag').click();
  assert.deepEqual(await texts(page, '.member mark'), ['168 ', 'hours']);

  await page.fill('#filter', '"stop_reason": "end_turn"');
  assert.deepEqual(await texts(page, '#wire .kind'), ['message_delta', 'result']);
  assert.deepEqual(await texts(page, '#wire mark'), Array(2).fill('"stop_reason":"end_turn"'));
  await page.fill('#filter', '"num_turns": 1');
  await page.locator('.line').click();
  assert.equal((await texts(page, '#source mark')).join(''), '"num_turns": 1');
  await assertInView(page, '#source', 'mark');

  await page.fill('#filter', 'system/init');
  assert.deepEqual(await texts(page, '#wire .kind mark'), ['system/init']);
}

async function aCallsStreamedLinesAreItsOwn(page) {
  await visit(page, '#50% #1 é.jsonl');
  for (const call of [0, 1]) {
    const id = await page.locator('.block.tool').nth(call).getAttribute('id');
    for (const kind of ['content_block_start', 'input_json_delta', 'control_request/can_use_tool']) {
      await page.fill('#filter', kind);
      await page.locator('.line').nth(call).click();
      assert.equal(await page.locator('#transcript .linked').getAttribute('id'), id, kind);
    }
  }
}

await onPage(async (page) => {
  await theFilterKeepsThePlace(page);
  await aFilteredRunHasTheTextThatWasSent(page);
  await theFilterFindsWhatThePageShows(page);
  await aCallsStreamedLinesAreItsOwn(page);
});
