// One line in full.

/** Deeper values are indented no further. */
const DEEPEST_VALUE = 24;

/**
 * Indents JSON without parsing it, so that numbers, escapes and repeated keys stay as they were sent.
 * @param {string} source
 */
function indented(source) {
  const [json, clipped] = source.split(/(?=\n\[clipped: )/);
  const out = document.createDocumentFragment();
  let depth = 0, plain = '';
  const newline = () => `\n${'  '.repeat(Math.max(0, Math.min(depth, DEEPEST_VALUE)))}`;
  for (const [token, colon] of json.matchAll(/"(?:[^"\\]|\\.)*"?(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^"{}[\],\s]+/g)) {
    if (token === '{' || token === '[') {
      depth++;
      plain += token + newline();
    } else if (token === '}' || token === ']') {
      depth--;
      plain += newline() + token;
    } else if (token === ',') {
      plain += token + newline();
    } else if (colon) {
      out.append(plain, element('span', 'key', token));
      plain = ' ';
    } else plain += token;
  }
  out.append(plain, element('em', '', clipped ?? ''));
  return out;
}

/**
 * What a look saw, if it is of a screen or of a program's output.
 * @param {string} source
 */
function screenIn(source) {
  try {
    const { view: { screen }, stderr } = JSON.parse(source).look;
    const text = typeof screen === 'string' ? screen + (stderr ? `\n\nstderr:\n${stderr}` : '') : '';
    const spelt = (/** @type {string} */ control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return text.replace(/[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/gu, spelt);
  } catch {
    // The line is clipped.
    return '';
  }
}

/**
 * @param {(name: string) => HTMLElement} part Finds an element of the pane.
 * @param {string} title
 * @param {Node | string} content
 * @param {RegExp | null} pattern What to mark, and scroll to.
 */
function inspect(part, title, content, pattern) {
  const source = part('source');
  part('inspected').textContent = title;
  source.replaceChildren(content);
  const [first] = all('mark', mark(source, matches(source.textContent ?? '', pattern)));
  source.scrollTop = first ? first.offsetTop - source.clientHeight / 3 : 0;
}
