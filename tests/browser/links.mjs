// Addresses, on the page of `team_page`.

import assert from 'node:assert/strict';
import { assertInView, currentLine, hash, onPage, openEntry, press, text, texts, visit } from './browser.mjs';

async function aFindingsLineSurvivesReloadAndBack(page) {
  const [first, second] = (await texts(page, '.jump')).map((label) => Number(label.replace('line ', '')));
  await press(page, 'n');
  assert.equal(hash(page), `#b/s.jsonl:${first}`);
  await page.reload();
  assert.equal(await currentLine(page), first);
  await assertInView(page, '#wire', '[aria-selected=true]');
  await press(page, 'n');
  assert.equal(await currentLine(page), second, '`n` goes on from the finding at that line');
  await openEntry(page, 'a/s.jsonl');
  assert.equal(hash(page), '#a/s.jsonl');

  const reaches = (line) => page.locator('#wire [aria-selected=true] .number', { hasText: `${line}` }).waitFor();
  await page.goBack().then(() => reaches(second));
  await page.goBack().then(() => reaches(first));
  await page.goBack();
  await page.locator('#inspector').waitFor({ state: 'hidden' });
  await page.goForward().then(() => reaches(first));
}

async function anyLineHasALinkToCopy(page) {
  await openEntry(page, '50% #1');
  await page.locator('.line', { hasText: 'system/init' }).click();
  const clicked = await currentLine(page);
  await press(page, 'ArrowDown');
  await page.getByRole('button', { name: 'Copy link' }).click();
  await page.getByRole('button', { name: 'Copied' }).waitFor();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(new URL(link).hash, `#50%25%20%231%20%C3%A9.jsonl:${clicked + 1}`);
  await openEntry(page, 'a/s.jsonl');
  await visit(page, new URL(link).hash);
  assert.deepEqual([await page.title(), await currentLine(page)], ['50% #1 é.jsonl · conform', clicked + 1]);
}

async function aMissingPlaceIsNamed(page) {
  await visit(page, '#gone.jsonl:3');
  assert.equal(await text(page, '#message'), 'This page has nothing at gone.jsonl:3. It shows b/s.jsonl instead.');
  for (const line of [0, 999]) {
    await visit(page, `#a/s.jsonl:${line}`);
    assert.equal(await text(page, '#message'), `This page has no line ${line} of a/s.jsonl.`);
    assert.equal(await text(page, '#notes h2'), 'a/s.jsonl');
  }
  await press(page, 'w', 'Home');
  assert.deepEqual([await text(page, '#message'), hash(page)], ['', '#a/s.jsonl:1']);
}

async function theListTellsCapturesApart(page) {
  const names = ['b/s.jsonl', 'changed.jsonl', '50% #1 é.jsonl', 'a/s.jsonl', 'known.jsonl'];
  assert.deepEqual(await texts(page, 'nav .name'), names);
  assert.deepEqual(await texts(page, 'nav a:has(.tag)'), ['known.jsonlexpected']);
}

await onPage(async (page) => {
  await theListTellsCapturesApart(page);
  await aFindingsLineSurvivesReloadAndBack(page);
  await anyLineHasALinkToCopy(page);
  await aMissingPlaceIsNamed(page);
}, { permissions: ['clipboard-read', 'clipboard-write'] });
