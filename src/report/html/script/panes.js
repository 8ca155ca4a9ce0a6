// The panes of one capture, which follow each other: the transcript, the wire and, for a drift, the old recording.

class Panes {
  /** @type {WirePane | null} */
  old = null;

  /**
   * @param {Data} data
   * @param {(file: number, number: number) => void} onMove
   * @param {AbortSignal} signal
   */
  constructor(data, onMove, signal) {
    const [oldData, stretches] = data.old ?? [null, []];
    const capture = new Capture(data, 0), oldCapture = oldData && new Capture(oldData, data.files.length);
    this.stretches = stretches;
    this.onMove = onMove;
    disableJumps(oldCapture ? [capture, oldCapture] : [capture]);
    byId('title').textContent = oldCapture ? `New ${data.release ?? ''}` : 'Wire';
    byId('old-title').textContent = `Old ${oldData?.release ?? ''}`;
    byId('show-old').hidden = !oldCapture;
    this.layOut(oldCapture !== null);
    /** @type {TranscriptPane} */
    this.transcript = new TranscriptPane(capture, (lines) => {
      this.wire.follow(lines);
      this.tell(this.wire);
    }, signal);
    /** @type {WirePane} */
    this.wire = new WirePane('', capture, marksOfFindings(capture), () => this.followed(this.wire), signal);
    if (oldCapture) {
      /** @type {WirePane} */
      const old = new WirePane('old-', oldCapture, marksOfFindings(oldCapture), () => this.followed(old), signal);
      this.old = old;
    }
  }

  /** The wire that has the focus, or else the new one. */
  get active() {
    return this.old && byId('old-wire-pane').contains(document.activeElement) ? this.old : this.wire;
  }

  get showsOld() {
    return !byId('old-wire-pane').hidden;
  }

  /** @param {boolean} showsOld */
  layOut(showsOld) {
    byId('old-wire-pane').hidden = !showsOld;
    byId('transcript-pane').hidden = showsOld;
  }

  /**
   * Puts the old recording or the transcript beside the wire, at the wire's line.
   * @param {boolean} showsOld
   */
  showOld(showsOld) {
    if (!this.old || showsOld === this.showsOld) return;
    this.layOut(showsOld);
    if (this.wire.choice.line >= 0) this.followed(this.wire);
  }

  /**
   * The wire that holds a file's line, and the line's position in it.
   * @param {number} file
   * @param {number} number
   */
  find(file, number) {
    const pane = this.old && file >= this.old.capture.firstFile ? this.old : this.wire;
    return { pane, line: pane.capture.find(file, number) };
  }

  /**
   * @param {WirePane} pane
   * @param {number} line
   * @param {string} [text] What to mark in the line, on both sides.
   */
  go(pane, line, text) {
    if (pane === this.old) this.showOld(true);
    for (const it of [this.wire, this.old]) if (it) it.sought = text ? patternFor(text) : null;
    pane.go(line);
    pane.rows.view.focus({ preventScroll: true });
    // In a narrow window the panes are below the findings.
    pane.part('wire-pane').scrollIntoView({ block: 'nearest' });
  }

  /**
   * Opens the old recording at a line of its own, and not at the one that stands for the new one's.
   * @param {number} line
   * @param {string} [text] What to mark in it.
   */
  goInOld(line, text) {
    if (!this.old || line < 0) return;
    this.old.sought = text ? patternFor(text) : null;
    this.old.show(line);
  }

  /**
   * Brings the pane beside a wire to the line that was chosen in it.
   * @param {WirePane} pane
   */
  followed(pane) {
    const { line, isRun } = pane.choice;
    if (this.old && this.showsOld) {
      const [other, side] = pane === this.old ? [this.wire, 1] : [this.old, 0];
      const at = Math.min(this.counterpart(side, line), other.capture.data.lines.length - 1);
      if (isRun) other.follow({ from: at, to: at });
      else if (at >= 0) other.show(at);
    } else this.transcript.follow(line);
    this.tell(pane);
  }

  /**
   * The other side's line of the same kind or, if it has none, the one that stands in its place.
   * @param {number} side 0 for the new, and 1 for the old.
   * @param {number} line
   */
  counterpart(side, line) {
    const stretch = this.stretches[lastWhere(this.stretches.length, (at) => this.stretches[at][side] <= line)];
    return stretch ? stretch[1 - side] + Math.min(line - stretch[side], stretch[2]) : 0;
  }

  /** @param {WirePane} pane */
  tell({ capture, choice }) {
    const line = capture.data.lines[choice.line];
    if (line) this.onMove(capture.firstFile + line[FILE], line[NUMBER]);
  }
}
