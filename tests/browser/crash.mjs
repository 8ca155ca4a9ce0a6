// The page of three captures, on the first and last of which the client crashes.

import assert from 'node:assert/strict';
import { onPage, openEntry, text, texts } from './browser.mjs';

await onPage(async (page) => {
  assert.deepEqual(await texts(page, 'nav .failed .name'), ['This run', 'a.jsonl', 'c.jsonl']);
  assert.deepEqual(await texts(page, 'nav .passed .name'), ['b.jsonl']);
  await openEntry(page, 'a.jsonl');
  assert.match(await text(page, '.output'), /\n\s*ValueError: unexpected message$/);
  const [box, traceback] = await Promise.all(['.tail', '.output'].map((it) => page.locator(it).boundingBox()));
  assert(traceback.y + traceback.height <= box.y + box.height + 1, 'its end is in sight');
  assert((await texts(page, '#wire .kind')).includes('rate_limit_event'));
});
