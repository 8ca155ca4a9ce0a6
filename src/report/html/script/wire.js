// The timeline of the wire.

/** @typedef {{level: string, rule: string}} Mark A finding at a line. */
/** @typedef {Span & {role: 'line' | 'run' | 'member'}} WireRow Its span is of the lines that pass the filter. */

const LINE_HEIGHT = 24;

/** @type {Record<string, string>} */
const LANE_NAMES = {
  client: 'client to CLI', cli: 'CLI to client', stderr: 'stderr', api: 'CLI to API', file: 'file', conform: 'not on the wire',
};

/** @implements {RowSource} */
class WirePane {
  /** @type {Set<number>} */
  unfolded = new Set();
  /** @type {WireRow[]} */
  list = [];
  /** @type {Span} */
  linked = { from: -1, to: -1 };
  /** The line that the user chose last, which stays chosen while a filter hides it. */
  choice = { line: -1, isRun: false };
  /** @type {Map<string, number>} How far the list was scrolled under each filter, since that choice. */
  scrolls = new Map();
  /** The filter that the list was made with. */
  filterKey = '';
  /** @type {RegExp | null} What to mark in the open line while there is no filter. */
  sought = null;

  /**
   * @param {string} prefix Of the ids of the pane's elements.
   * @param {Capture} capture
   * @param {Map<number, Mark>} marks
   * @param {() => void} onChoose
   * @param {AbortSignal} signal
   */
  constructor(prefix, capture, marks, onChoose, signal) {
    this.part = (/** @type {string} */ name) => byId(prefix + name);
    const { kinds, lines } = capture.data, pane = this.part('wire-pane');
    this.capture = capture;
    this.marks = marks;
    this.onChoose = onChoose;
    pane.classList.toggle('has-api', kinds.some((kind) => kind.lane === 'api'));
    pane.classList.toggle('has-times', lines.some((line) => line[TIME] !== null));
    pane.style.setProperty('--digits', String(Math.max(4, `${lines.at(-1)?.[NUMBER]}`.length)));
    this.part('inspector').hidden = true;
    this.part('close').addEventListener('click', () => this.escape(), { signal });
    this.rows = new Rows(this.part('wire'), this, signal);
    this.filter = new Filter(capture, marks, this.part, () => this.refilter(), signal);
    this.filter.clear();
  }

  /** Closes the open line or, if there is none, clears the filter. */
  escape() {
    if (this.part('inspector').hidden) return this.filter.clear();
    this.part('inspector').hidden = true;
    this.rows.view.focus();
  }

  /** A filter that was used before comes back as it was left. A new one shows the chosen line, if that passes. */
  refilter() {
    const { rows, choice } = this;
    this.scrolls.set(this.filterKey, rows.view.scrollTop);
    this.filterKey = this.filter.key;
    this.arrange();
    let at = this.rowOf(choice.line);
    if (at >= 0 && this.lines(at).to < choice.line) at = -1;
    while (at >= 0 && choice.isRun && this.list[at].role === 'member') at--;
    if (choice.line >= 0) this.inspect();
    rows.current = at;
    const scroll = this.scrolls.get(this.filterKey);
    if (scroll === undefined && at >= 0) rows.reveal(at, at);
    else rows.paint(0, scroll ?? 0);
  }

  arrange() {
    const { filter: { passing }, capture: { data: { lines } } } = this;
    this.list = [];
    for (let from = 0, to = 0; from < passing.length; from = ++to) {
      const run = lines[passing[from]][RUN];
      while (run > 0 && to + 1 < passing.length && lines[passing[to + 1]][RUN] === run) to++;
      this.list.push({ from, to, role: to > from ? 'run' : 'line' });
      if (to === from || !this.unfolded.has(run)) continue;
      for (let at = from; at <= to; at++) this.list.push({ from: at, to: at, role: 'member' });
    }
    this.rows.reset(new Float64Array(this.list.length).fill(LINE_HEIGHT));
  }

  /**
   * The last row that starts at or before a line, or -1.
   * @param {number} line
   */
  rowOf(line) {
    return lastWhere(this.list.length, (at) => this.filter.passing[this.list[at].from] <= line);
  }

  /**
   * A row's first and last line.
   * @param {number} at
   */
  lines(at) {
    return { from: this.filter.passing[this.list[at].from], to: this.filter.passing[this.list[at].to] };
  }

  /**
   * A row's kind and gist. A run has all the text that it streamed, even if the filter hides some of its deltas.
   * @param {number} at
   */
  describe(at) {
    const { capture } = this, { lines } = capture.data;
    const members = this.filter.passing.slice(this.list[at].from, this.list[at].to + 1);
    const delta = members.find((line) => isStreamed(capture.kind(line)));
    const text = members.length > 1 && delta !== undefined ? capture.runOf(delta).text : '';
    const gist = text || (members.map((line) => lines[line][GIST]).filter(Boolean).at(-1) ?? '');
    return { kind: capture.kind(delta ?? members[0]), gist, count: members.length };
  }

  /** @param {number} at */
  draw(at) {
    const { filter, capture } = this, { role } = this.list[at], { from, to } = this.lines(at);
    const { kind, gist, count } = this.describe(at), line = capture.data.lines[from], time = line[TIME];
    /** @type {(classes: string, text: string) => HTMLElement} */
    const label = (classes, text) => mark(element('span', classes, text), matches(text, filter.pattern));
    const lanes = element('span', 'lanes', element('i', ''));
    lanes.role = 'img';
    lanes.ariaLabel = LANE_NAMES[kind.lane];
    const short = isStreamed(kind) ? kind.name.slice(kind.name.lastIndexOf('/') + 1) : kind.name;
    const row = element(
      'div',
      `line ${role} from-${kind.lane}${isStreamed(kind) ? ' stream' : ''}`,
      element('span', 'number', String(line[NUMBER])),
      element('span', 'time', time === null ? '' : clock(time - capture.epoch)),
      lanes,
      label(role === 'run' ? 'kind fold' : 'kind', filter.finds(kind.name) && !filter.finds(short) ? kind.name : short),
    );
    if (role === 'run') {
      const run = capture.runOf(from);
      row.ariaExpanded = String(this.unfolded.has(line[RUN]));
      row.append(element('span', 'tag fold', countOfLines(count, run.to - run.from + 1)));
    }
    if (kind.subagent) row.append(label('tag', 'subagent'));
    const found = (role !== 'run' && filter.streamed.get(from)) || matches(gist, filter.pattern);
    // When nothing on the row says why it passed the filter, its JSON does.
    const inSource = found.length > 0 || row.querySelector('mark') ? [] : matches(line[SOURCE], filter.pattern);
    row.append(inSource.length > 0 ? excerpt('gist json', line[SOURCE], inSource) : excerpt('gist', gist, found));
    const finding = [...this.marks].find(([marked]) => from <= marked && marked <= to)?.[1];
    if (finding) row.append(label(`pill ${finding.level}`, finding.rule));
    row.ariaLevel = role === 'member' ? '2' : '1';
    return row;
  }

  /** @param {number} at */
  isLinked(at) {
    const { from, to } = this.lines(at);
    return from <= this.linked.to && to >= this.linked.from;
  }

  /** @param {number} at */
  chosen(at) {
    this.open(at);
    this.onChoose();
  }

  /** @param {number} at */
  open(at) {
    this.linked = this.lines(at);
    this.part('inspector').hidden = false;
    this.remember(at);
  }

  /** @param {number} at */
  remember(at) {
    this.choice = { line: this.lines(at).from, isRun: this.list[at].role === 'run' };
    this.scrolls.clear();
    this.inspect();
  }

  inspect() {
    const { capture, choice } = this, { files, lines } = capture.data, pattern = this.filter.pattern ?? this.sought;
    const line = lines[choice.line], file = files.length > 1 ? ` of ${files[line[FILE]]}` : '';
    if (choice.isRun) {
      const { from, to, text } = capture.runOf(choice.line);
      const title = `Lines ${lines[from][NUMBER]}–${lines[to][NUMBER]}${file}, joined`;
      return inspect(this.part, title, text || lines[to][GIST] || line[GIST], pattern);
    }
    const { lane, name, json } = capture.kind(choice.line), source = line[SOURCE];
    const isObject = json && source.trimStart().startsWith('{');
    const content = (name === 'conform/look' && screenIn(source)) || (isObject ? indented(source) : source);
    inspect(this.part, `Line ${line[NUMBER]}${file} · ${LANE_NAMES[lane]} · ${name}`, content, pattern);
  }

  /**
   * @param {number} at
   * @param {boolean} [open]
   */
  fold(at, open) {
    const { role } = this.list[at], run = this.capture.data.lines[this.lines(at).from][RUN];
    if (role === 'line' || (role === 'member' && open !== false)) return this.rows.choose(at);
    while (this.list[at].role === 'member') at--;
    const offset = Math.max(0, this.rows.offset(at));
    if (open ?? !this.unfolded.has(run)) this.unfolded.add(run);
    else this.unfolded.delete(run);
    this.arrange();
    this.rows.paint(at, -offset);
    this.rows.choose(at);
  }

  /**
   * Shows a block's lines. A filter that hides them all is cleared.
   * @param {Span} span
   */
  follow(span) {
    const isHidden = () => this.rowOf(span.to) < 0 || this.lines(this.rowOf(span.to)).to < span.from;
    if (isHidden()) this.filter.clear();
    if (isHidden()) return;
    this.linked = span;
    const before = this.rowOf(span.from), at = before >= 0 && this.isLinked(before) ? before : before + 1;
    this.remember(at);
    this.rows.reveal(at, this.rowOf(span.to));
  }

  /**
   * Opens one line, out of its run and past the filter.
   * @param {number} line
   */
  show(line) {
    if (!this.filter.passing.includes(line)) this.filter.clear();
    this.unfolded.add(this.capture.data.lines[line][RUN]);
    this.arrange();
    const at = this.rowOf(line);
    this.open(at);
    this.rows.paint();
    this.rows.reveal(at, at);
  }

  /**
   * The same, and the other panes follow.
   * @param {number} line
   */
  go(line) {
    this.show(line);
    this.onChoose();
  }
}

/**
 * `0.410` for seconds, then `2:05.4` and `1:02:05`.
 * @param {number} milliseconds
 */
function clock(milliseconds) {
  if (milliseconds < 60_000) return (milliseconds / 1000).toFixed(3);
  const rest = new Date(milliseconds % 3_600_000).toISOString(), hours = Math.floor(milliseconds / 3_600_000);
  return hours > 0 ? `${hours}:${rest.slice(14, 19)}` : rest.slice(14, 21).replace(/^0/, '');
}
