// Which lines of the wire to show: the buttons for kinds, and the box for text.

/** A capture decides how many kinds there are. The rarer ones are found by typing. */
const MOST_KIND_BUTTONS = 16;

class Filter {
  /** @type {Set<string>} The families of kinds to show. With none, all show. */
  wanted = new Set();
  /** @type {RegExp | null} */
  pattern = null;
  /** @type {number[]} The lines that pass. */
  passing = [];
  /** @type {Map<number, Match[]>} For each delta, its part of the matches in the text that its run streamed. */
  streamed = new Map();
  /** Equal for equal filters. */
  key = '';

  /**
   * @param {Capture} capture
   * @param {Map<number, Mark>} marks
   * @param {(name: string) => HTMLElement} part Finds an element of the pane.
   * @param {() => void} onChange
   * @param {AbortSignal} signal
   */
  constructor(capture, marks, part, onChange, signal) {
    this.capture = capture;
    this.marks = marks;
    this.part = part;
    this.onChange = onChange;
    this.input = /** @type {HTMLInputElement} */ (part('filter'));
    this.input.addEventListener('input', () => this.apply(), { signal });
    this.offerKinds();
  }

  offerKinds() {
    const { kinds, lines } = this.capture.data, families = kinds.map(family);
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const line of lines) counts.set(families[line[KIND]], (counts.get(families[line[KIND]]) ?? 0) + 1);
    const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_KIND_BUTTONS);
    this.part('kinds').replaceChildren(...commonest.map(([name, count]) => {
      const button = element('button', '', name, ' ', element('span', '', grouped(count)));
      button.addEventListener('click', () => {
        if (!this.wanted.delete(name)) this.wanted.add(name);
        button.ariaPressed = String(this.wanted.has(name));
        this.apply();
      });
      return button;
    }));
  }

  clear() {
    this.input.value = '';
    this.wanted.clear();
    for (const button of all('button', this.part('kinds'))) button.ariaPressed = 'false';
    this.apply();
  }

  apply() {
    const { kinds, lines } = this.capture.data, typed = this.input.value.trim();
    this.key = JSON.stringify([typed, ...[...this.wanted].sort()]);
    this.pattern = typed ? patternFor(typed) : null;
    this.searchRuns();
    const isWanted = kinds.map((kind) => this.wanted.size === 0 || this.wanted.has(family(kind)));
    const isNamed = kinds.map((kind) => !typed || this.finds(kind.name) || (kind.subagent && this.finds('subagent')));
    this.passing = [];
    lines.forEach((line, at) => {
      if (!isWanted[line[KIND]]) return;
      const texts = [line[GIST], line[SOURCE], this.marks.get(at)?.rule ?? ''];
      if (isNamed[line[KIND]] || this.streamed.has(at) || texts.some((text) => this.finds(text))) this.passing.push(at);
    });
    this.part('count').textContent = countOfLines(this.passing.length, lines.length);
    this.onChange();
  }

  /** @param {string} text */
  finds(text) {
    return this.pattern !== null && text.search(this.pattern) >= 0;
  }

  /** A match may begin in one delta and end in a later one. */
  searchRuns() {
    this.streamed.clear();
    if (!this.pattern) return;
    for (const { deltas, text } of this.capture.runs.values()) {
      const found = matches(text, this.pattern, Infinity);
      let offset = 0, next = 0;
      for (const line of deltas) {
        const from = offset, to = (offset += this.capture.data.lines[line][GIST].length);
        /** @type {Match[]} */
        const parts = [];
        while (found[next]?.[1] <= from) next++;
        for (let at = next; from < to && found[at]?.[0] < to; at++) parts.push([found[at][0] - from, found[at][1] - from]);
        if (parts.length > 0) this.streamed.set(line, parts);
      }
    }
  }
}

/**
 * `7 lines`, or `2 of 7 lines`.
 * @param {number} shown
 * @param {number} total
 */
function countOfLines(shown, total) {
  return `${shown < total ? `${grouped(shown)} of ` : ''}${grouped(total)} line${total === 1 ? '' : 's'}`;
}
