// The pane of what a person would have seen.

/** Deeper subagents are indented no further. */
const DEEPEST_SUBAGENT = 6;

/**
 * What shows of a block while it is folded.
 * @param {Block} block
 */
function preview({ kind, body }) {
  if (kind === 'thinking') return '';
  const [lines, characters] = kind === 'text' || kind === 'prompt' ? [24, 2000] : [4, 200];
  const start = body.slice(0, characters).split('\n', lines).join('\n').replace(/[\ud800-\udbff]$/, '');
  // A fold that hides less than it takes to say so is no help.
  return body.length - start.length < 40 ? body : start;
}

/** @implements {RowSource} */
class TranscriptPane {
  /** @type {Set<number>} */
  unfolded = new Set();
  linked = -1;

  /**
   * @param {Capture} capture
   * @param {(lines: Span) => void} onChoose
   * @param {AbortSignal} signal
   */
  constructor(capture, onChoose, signal) {
    const { blocks, language, status } = capture.data;
    this.capture = capture;
    this.onChoose = onChoose;
    byId('status').textContent = status;
    byId('status').lang = byId('transcript').lang = language;
    this.rows = new Rows(byId('transcript'), this, signal);
    this.rows.reset(Float64Array.from(blocks, (block) => 32 + 20 * Math.floor(preview(block).length / 70)));
    this.rows.paint(0, 0);
  }

  /** @param {number} at */
  draw(at) {
    const block = this.capture.data.blocks[at], { kind, head, tags, body, first, last } = block;
    const start = preview(block), isFoldable = start !== body, isOpen = this.unfolded.has(at);
    const content = element('div', 'content');
    if (head) {
      const folds = isFoldable && kind === 'thinking';
      const labels = tags.map((tag) => element('span', 'tag', tag));
      content.append(element('div', folds ? 'head fold' : 'head', element('span', 'name', head), ...labels));
    }
    if (isOpen || start) content.append(element('div', 'body', isOpen || !isFoldable ? body : `${start}…`));
    if (isFoldable && kind !== 'thinking') content.append(element('span', 'fold more', isOpen ? 'Less' : 'More'));
    const guides = Array.from({ length: Math.min(block.depth, DEEPEST_SUBAGENT) }, () => element('span', 'guide'));
    const lines = element('span', 'lines', first === last ? `${first}` : `${first}–${last}`);
    const row = element('div', `block ${kind}${block.bad ? ' bad' : ''}`, ...guides, content, lines);
    row.ariaLevel = String(block.depth + 1);
    if (isFoldable) row.ariaExpanded = String(isOpen);
    return row;
  }

  /** @param {number} at */
  isLinked(at) {
    return at === this.linked;
  }

  /** @param {number} at */
  chosen(at) {
    this.linked = at;
    this.onChoose(this.capture.spans[at]);
  }

  /**
   * @param {number} at
   * @param {boolean} open
   */
  fold(at, open = !this.unfolded.has(at)) {
    const block = this.capture.data.blocks[at], offset = this.rows.offset(at);
    if (preview(block) === block.body) return;
    if (open) this.unfolded.add(at);
    else this.unfolded.delete(at);
    this.rows.forget(at);
    this.rows.paint(at, -Math.max(0, offset));
  }

  /**
   * Marks the block that a line is part of. For any other line it shows how far the transcript had got.
   * @param {number} line
   */
  follow(line) {
    this.linked = this.capture.blockAt(line);
    const at = this.linked >= 0 ? this.linked : this.capture.blockBefore(line);
    if (this.capture.spans.length > 0) this.rows.reveal(at, at);
  }
}
