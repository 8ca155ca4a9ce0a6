// The page of a drift.

import assert from 'node:assert/strict';
import { onPage, press } from './browser.mjs';

await onPage(async (page) => {
  await press(page, 'PageDown');
  await page.waitForFunction(() => document.getElementById('notes').scrollTop > 0);
}, { viewport: { width: 1280, height: 480 } });
