// The page of a gate between two real releases. Each link of each change must open a line that shows the change.

import assert from 'node:assert/strict';
import { onPage } from './browser.mjs';

/** Follows a link, and gives what is then to be read. */
async function follow(href) {
  await new Promise((done) => {
    addEventListener('hashchange', done, { once: true });
    location.hash = href;
  });
  const article = document.querySelector('article[aria-current]'), button = article.querySelector('.jump')?.textContent ?? '';
  const words = (selector) => [...article.querySelectorAll(selector)].map((it) => it.textContent.slice(1)).join(' ');
  const side = (name, prefix, diff) => {
    const [title, source] = ['inspected', 'source'].map((id) => document.getElementById(prefix + id).textContent);
    return { number: new RegExp(`${name} line (\\d+)`).exec(button)?.[1], title, source, diff: words(diff) };
  };
  const quoted = [...article.querySelectorAll('strong code')].map((it) => it.textContent);
  return { name: article.dataset.anchor, quoted, old: side('old', 'old-', 'del'), now: side('new', '', 'ins') };
}

/** The rows that conform words itself, and what their lines hold. */
const NOTES = { Compacting: 'compacting', Retrying: 'api_retry', Model: 'model"' };

/** Whether the line has something of what only its side has in the diff. */
function hasNews(side, other) {
  const words = (text) => text.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const theirs = words(other.diff), ours = words(side.diff);
  const news = ours.filter((word) => ours.filter((it) => it === word).length > theirs.filter((it) => it === word).length);
  const held = side.source.replaceAll('\\n', ' ');
  return news.length === 0 || news.some((word) => (NOTES[word] ? held.includes(NOTES[word]) : words(held).includes(word)));
}

function showsChange({ name, quoted, old, now }) {
  const [, verb, topic, value] = /^(\w+):([^=]*)(?:=(.*))?$/.exec(name), key = `"${topic.match(/\w+/g).at(-1)}"`;
  const sides = [[old, now], [now, old]].filter(([side]) => side.number);
  if (sides.length === 0 || !sides.every(([side]) => side.title.startsWith(`Line ${side.number} `))) return false;
  const family = (model) => model.match(/claude-[a-z]+/)[0];
  switch (verb) {
    case 'refused': return now.title.endsWith('stderr');
    case 'model': return [old, now].every(({ source }, at) => new RegExp(`odel": "${family(quoted.at(at - 2))}`).test(source));
    case 'added': return now.source.includes(value && value !== '*' ? `"${value}"` : key) || now.title.endsWith(topic);
    case 'vanished': return old.source.includes(value && value !== '*' ? `"${value}"` : key) || old.title.endsWith(topic);
    case 'retyped': case 'emptied': case 'link': return now.source.includes(key);
    case 'value': return now.source.includes(`${key}: "${quoted.at(-1)}"`) && old.source.includes(`${key}: "${quoted.at(-2)}"`);
    case 'order': return sides.every(([side]) => side.diff.includes(side.title.split(' · ')[2].split('/').slice(0, 2).join('/')));
    default: return sides.every(([side, other]) => hasNews(side, other));
  }
}

await onPage(async (page) => {
  await page.locator('nav a', { hasText: 'Drift' }).click();
  const links = await page.locator('.names a').evaluateAll((links) => links.map((link) => link.hash));
  const verbs = new Set(), wrong = [];
  for (const link of links) {
    const opened = await page.evaluate(follow, link);
    verbs.add(opened.name.split(':')[0]);
    if (!showsChange(opened)) wrong.push(`${link}: ${opened.old.title}; ${opened.now.title}`);
  }
  assert.deepEqual(wrong, []);
  for (const verb of ['refused', 'lost', 'shows', 'model', 'order', 'wording', 'added']) assert(verbs.has(verb), verb);
  console.log(`${links.length} links`);
});
