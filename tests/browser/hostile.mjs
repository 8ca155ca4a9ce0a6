// The page of a capture whose name, text, kinds and findings all try to be markup.

import assert from 'node:assert/strict';
import { onPage, press, text, texts } from './browser.mjs';

const MARKUP = '</script></template><!--<script>alert(1)</script><img src=x onerror=alert(2)>';

async function staysText(page) {
  assert.equal((await text(page, '.block.text .body')).split(' from ')[0], `${MARKUP}\\u2028\\u202e\\u001b[31m\\u0000`);
  assert((await texts(page, '.finding strong')).some((message) => message.includes('</script></template><!--')));
  assert((await texts(page, '#wire .gist')).includes('\\xff\\xfe<b>'));
  assert((await page.title()).startsWith(process.platform === 'win32' ? "&amp;'" : '"><img src=x>'));
  const sources = [];
  await press(page, 'w', 'Home');
  for (let left = parseInt(await text(page, '#count')); left > 0; left--) {
    sources.push(await text(page, '#source'));
    await press(page, 'ArrowDown');
  }
  assert(sources.some((source) => source.includes(MARKUP)));
  assert(sources.some((source) => source.includes('"big": 12345678901234567890,\n  "big": 1.0')), 'JSON is as sent');
  assert(sources.some((source) => /\[clipped: \d+ more bytes not on this page\]$/.test(source)));
  assert.deepEqual([await page.locator('img, b').count(), await page.locator('script').count()], [0, 2]);
}

// Without the policy, so that it can't cover for a fault in the escaping.
await onPage(staysText, { bypassCSP: true });

await onPage(async (page, { events }) => {
  const refused = await page.evaluate(() => new Promise((done) => {
    document.addEventListener('securitypolicyviolation', (event) => done(event.effectiveDirective));
    Object.assign(new Image(), { onload: () => done('loaded'), onerror: () => setTimeout(done, 1000) }).src = 'data:,';
  }));
  assert.equal(refused, 'img-src');
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = '<b>')), /TrustedHTML/);
  await staysText(page);
  // The two refusals are logged.
  events.length = 0;
});
