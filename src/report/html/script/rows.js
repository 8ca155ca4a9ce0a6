// A list of any length, of which only the rows in view are in the document.

/**
 * @typedef {object} RowSource
 * @property {(at: number) => HTMLElement} draw
 * @property {(at: number) => boolean} isLinked Whether it belongs to what is chosen in the other pane.
 * @property {(at: number) => void} chosen The user went to this row.
 * @property {(at: number, open?: boolean) => void} fold Opens or closes it, or else turns it over.
 */

/** How far beyond the edges rows are drawn, in pixels. */
const MARGIN = 240;

class Rows {
  /** Estimates, until a row has been drawn. */
  heights = new Float64Array(0);
  tops = new Float64Array(1);
  /** @type {Map<number, HTMLElement>} */
  drawn = new Map();
  current = -1;

  /**
   * @param {HTMLElement} view
   * @param {RowSource} source
   * @param {AbortSignal} signal Ends its hold on the view.
   */
  constructor(view, source, signal) {
    this.view = view;
    this.source = source;
    this.sheet = element('div', 'sheet');
    view.replaceChildren(this.sheet);
    view.addEventListener('scroll', () => this.paint(), { signal });
    view.addEventListener('click', (event) => this.click(event), { signal });
    view.addEventListener('keydown', (event) => this.key(event), { signal });
    const resizes = new ResizeObserver(() => this.paint());
    resizes.observe(view);
    signal.addEventListener('abort', () => resizes.disconnect());
  }

  /**
   * Takes other rows. The caller paints or reveals next.
   * @param {Float64Array<ArrayBuffer>} heights
   */
  reset(heights) {
    this.heights = heights;
    this.tops = new Float64Array(heights.length + 1);
    this.current = -1;
    this.drawn.clear();
    this.sheet.replaceChildren();
    this.sum();
  }

  sum() {
    const { heights, tops } = this;
    for (let at = 0; at < heights.length; at++) tops[at + 1] = tops[at] + heights[at];
  }

  /** @param {number} y */
  rowAt(y) {
    return Math.max(0, lastWhere(this.heights.length, (at) => this.tops[at] <= y));
  }

  /**
   * Draws what is in view. The anchor stays `shift` pixels above the view's top, whatever rows turn out to measure.
   * @param {number} anchor
   * @param {number} shift
   */
  paint(anchor = this.rowAt(this.view.scrollTop), shift = this.view.scrollTop - this.tops[anchor]) {
    const { view, sheet, tops, heights: { length } } = this;
    let first = 0;
    for (let passes = 0, isStale = true; isStale && passes < 8; passes++) {
      const top = Math.max(0, Math.min(tops[anchor] + shift, tops[length] - view.clientHeight));
      first = this.rowAt(top - MARGIN);
      this.fill(first, Math.min(length - 1, this.rowAt(top + view.clientHeight + MARGIN)));
      isStale = this.measure();
    }
    sheet.style.height = `${tops[length]}px`;
    sheet.style.paddingTop = `${tops[first]}px`;
    if (Math.abs(view.scrollTop - tops[anchor] - shift) >= 1) view.scrollTop = tops[anchor] + shift;
    for (const [at, row] of this.drawn) {
      row.ariaSelected = String(at === this.current);
      row.classList.toggle('linked', this.source.isLinked(at));
    }
    view.setAttribute('aria-activedescendant', this.drawn.get(this.current)?.id ?? '');
  }

  /**
   * Rows that stay are left alone, so that selected text stays selected.
   * @param {number} first
   * @param {number} last
   */
  fill(first, last) {
    for (const at of this.drawn.keys()) if (at < first || at > last) this.forget(at);
    for (let at = last; at >= first; at--) {
      if (this.drawn.has(at)) continue;
      const row = this.source.draw(at);
      row.id = `${this.view.id}-${at}`;
      row.role = 'treeitem';
      this.sheet.insertBefore(row, this.drawn.get(at + 1) ?? null);
      this.drawn.set(at, row);
    }
  }

  /** @param {number} at */
  forget(at) {
    this.drawn.get(at)?.remove();
    this.drawn.delete(at);
  }

  /** Tells whether any estimate was wrong. */
  measure() {
    let hasChanged = false;
    for (const [at, row] of this.drawn) {
      const height = row.offsetHeight;
      if (height === 0 || height === this.heights[at]) continue;
      this.heights[at] = height;
      hasChanged = true;
    }
    if (hasChanged) this.sum();
    return hasChanged;
  }

  /**
   * How far a row is below the view's top.
   * @param {number} at
   */
  offset(at) {
    return this.tops[at] - this.view.scrollTop;
  }

  /**
   * Makes a row the current one, and brings it into view: by a jump, with the rows up to `last`, or by the least step.
   * @param {number} at
   * @param {number} [last]
   */
  reveal(at, last) {
    this.current = at;
    const spare = () => this.view.clientHeight - (this.tops[(last ?? at) + 1] - this.tops[at]);
    if (this.offset(at) >= 0 && this.offset(at) <= spare()) return this.paint();
    const share = last !== undefined ? 1 / 3 : Number(this.offset(at) > 0);
    // The first painting measures the rows.
    for (let times = 0; times < 2; times++) this.paint(at, -Math.max(0, spare()) * share);
  }

  /** @param {number} at */
  choose(at) {
    if (this.heights.length === 0) return;
    this.current = Math.max(0, Math.min(at, this.heights.length - 1));
    this.source.chosen(this.current);
    this.reveal(this.current);
  }

  /** @param {MouseEvent} event */
  click(event) {
    const row = closest(event, '[role=treeitem]');
    const at = [...this.drawn].find(([, drawn]) => drawn === row)?.[0];
    if (at === undefined) return;
    const isTall = this.heights[at] > this.view.clientHeight / 2;
    if (isTall) {
      // Scrolling would take away what was clicked.
      this.source.chosen((this.current = at));
      this.paint();
    } else this.choose(at);
    if (closest(event, '.fold')) this.source.fold(at);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || this.heights.length === 0) return;
    const { current } = this;
    /** @param {number} by */
    const step = (by) => this.choose(this.drawn.has(current) ? current + by : this.rowAt(this.view.scrollTop));
    /** @param {boolean} [open] */
    const fold = (open) => (this.drawn.has(current) ? this.source.fold(current, open) : step(0));
    switch (event.key) {
      case 'ArrowDown': case 'j': step(1); break;
      case 'ArrowUp': case 'k': step(-1); break;
      case 'Home': this.choose(0); break;
      case 'End': this.choose(Infinity); break;
      case 'Enter': fold(); break;
      case 'ArrowRight': fold(true); break;
      case 'ArrowLeft': fold(false); break;
      default: return;
    }
    event.preventDefault();
  }
}
