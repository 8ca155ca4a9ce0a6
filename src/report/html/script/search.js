// Finds typed text, and marks it.

/** @typedef {[start: number, end: number]} Match Offsets in a text. */

/** Later matches in one text are not marked. */
const MOST_MARKS = 500;

/**
 * Matches text as the page shows it, and as JSON writes it: with escapes, and with any spacing around punctuation.
 * @param {string} typed
 */
function patternFor(typed) {
  /** @param {string} token */
  const written = (token) => {
    if (/^\s/.test(token)) return String.raw`(?:\s|\\[nrt])+`;
    if (token[0] === '\\') return String.raw`\\{${token.length},${2 * token.length}}`;
    const code = token.charCodeAt(0).toString(16).padStart(4, '0');
    return `(?:${'"/'.includes(token) ? '\\\\?' : ''}\\u${code}|\\\\u${code})`;
  };
  const pieces = typed.split(/([:,{}[\]])/).map((piece) => piece.trim()).filter(Boolean);
  const patterns = pieces.map((piece) => piece.replace(/\s+|\\+|\W/g, written));
  return new RegExp(patterns.join(String.raw`(?:\s|\\[nrt])*`), 'gi');
}

/**
 * @param {string} text
 * @param {RegExp | null} pattern
 * @returns {Match[]}
 */
function matches(text, pattern, limit = MOST_MARKS) {
  /** @type {Match[]} */
  const found = [];
  for (const { index, 0: { length } } of pattern ? text.matchAll(pattern) : []) {
    if (found.push([index, index + length]) === limit) break;
  }
  return found;
}

/**
 * Wraps parts of an element's text in `mark` elements. A part may cross the element's children.
 * @param {HTMLElement} within
 * @param {Match[]} parts In order.
 */
function mark(within, parts) {
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  /** @type {Text[]} */
  const nodes = [];
  while (parts.length > 0 && walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  let offset = 0;
  for (const node of nodes) {
    const from = offset, to = (offset += node.length);
    for (const [start, end] of parts.filter(([start, end]) => start < to && end > from).reverse()) {
      const range = new Range();
      range.setStart(node, Math.max(start, from) - from);
      range.setEnd(node, Math.min(end, to) - from);
      range.surroundContents(element('mark', ''));
    }
  }
  return within;
}

/**
 * The start of a text or, if its first match would be out of sight, the part around that match.
 * @param {string} classes
 * @param {string} text
 * @param {Match[]} found
 */
function excerpt(classes, text, found) {
  const [start, end] = found[0] ?? [0, 0], cut = end > 32 && start > 12 ? start - 10 : 0;
  const whole = text.slice(cut, cut + 200).replace(/^[\udc00-\udfff]/, ' ');
  const shift = cut > 0 ? cut - 1 : 0;
  return mark(element('span', classes, cut > 0 ? `…${whole}` : whole), found.map(([a, b]) => [a - shift, b - shift]));
}
