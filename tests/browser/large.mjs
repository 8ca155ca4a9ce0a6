// The page of a 50 MB capture whose one finding is near its end.

import assert from 'node:assert/strict';
import { assertInView, currentLine, onPage, press, settled, text, texts } from './browser.mjs';

// What keeps it quick is that few rows are drawn. The times are printed, and not judged.
await onPage(async (page, { openedIn }) => {
  console.log(`open: ${Math.round(openedIn)} ms`);
  const step = async (name, action) => {
    const start = performance.now();
    await action();
    await settled(page);
    const time = Math.round(performance.now() - start), elements = await page.locator('*').count();
    console.log(`${name}: ${time} ms, ${elements} elements`);
    assert(elements < 1500);
  };
  const total = Number((await text(page, '#count')).replace(/\D/g, ''));
  assert(total > 100_000);

  await step('go to the finding', () => press(page, 'n'));
  assert(await currentLine(page) > total - 10);
  await assertInView(page, '#wire', '[aria-selected=true]');
  await assertInView(page, '#transcript', '.linked');
  assert.match(await text(page, '#transcript .linked'), /Unreadable line/);

  await step('scroll', () => page.locator('#transcript').evaluate((view) => (view.scrollTop = view.scrollHeight / 2)));
  const { x, y, height } = await page.locator('#transcript').boundingBox();
  await step('go to a block', () => page.mouse.click(x + 8, y + height / 2));
  const first = parseInt(await text(page, '#transcript .linked .lines'));
  assert(Math.abs(first / total - 0.5) < 0.1, `line ${first} of ${total}`);
  assert.equal(await currentLine(page), first);
  await assertInView(page, '#wire', '[aria-selected=true]');

  await step('filter by kind', () => page.getByRole('button', { name: /^result/ }).click());
  assert.deepEqual([...new Set(await texts(page, '#wire .kind'))], ['result']);
  await press(page, 'Escape', 'Escape');
  await step('filter by text', () => page.fill('#filter', 'greet me'));
  assert.deepEqual(await texts(page, '#wire .gist'), ['Greet me.']);
  await step('clear the filter', () => press(page, 'Escape', 'End'));
  assert.equal(await currentLine(page), total);
});
