// The timeline of the wire, and its filter.

/** @typedef {{level: string, rule: string}} Mark A finding at a line. */
/** @typedef {Span & {role: 'line' | 'run' | 'member'}} WireRow Its span is of the lines that pass the filter. */

const LINE_HEIGHT = 24;

/** A capture decides how many kinds there are. The rarer ones are found by typing. */
const MOST_KIND_BUTTONS = 16;

/** @type {Record<string, string>} */
const LANE_NAMES = { client: 'client to CLI', cli: 'CLI to client', stderr: 'stderr', api: 'CLI to API', file: 'file' };

/** @param {Kind} kind */
function family(kind) {
  return kind.name.split('/')[0];
}

/** @implements {RowSource} */
class WirePane {
  /** @type {Set<string>} The families of kinds to show. With none, all show. */
  wanted = new Set();
  /** @type {Set<number>} */
  unfolded = new Set();
  /** @type {number[]} The lines that pass the filter. */
  passing = [];
  /** @type {WireRow[]} */
  list = [];
  /** @type {Span} */
  linked = { from: -1, to: -1 };
  input = /** @type {HTMLInputElement} */ (byId('filter'));

  /**
   * @param {Capture} capture
   * @param {Map<number, Mark>} marks
   * @param {(line: number) => void} onChoose
   * @param {AbortSignal} signal
   */
  constructor(capture, marks, onChoose, signal) {
    const { kinds, lines } = capture.data, pane = byId('wire-pane');
    this.capture = capture;
    this.marks = marks;
    this.onChoose = onChoose;
    pane.classList.toggle('has-api', kinds.some((kind) => kind.lane === 'api'));
    pane.classList.toggle('has-times', lines.some((line) => line[TIME] !== null));
    pane.style.setProperty('--digits', String(Math.max(4, `${lines.at(-1)?.[NUMBER]}`.length)));
    byId('inspector').hidden = true;
    this.rows = new Rows(byId('wire'), this, signal);
    this.input.addEventListener('input', () => this.filter(), { signal });
    this.offerKinds();
    this.clear();
  }

  offerKinds() {
    const { kinds, lines } = this.capture.data, families = kinds.map(family);
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const line of lines) counts.set(families[line[KIND]], (counts.get(families[line[KIND]]) ?? 0) + 1);
    const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_KIND_BUTTONS);
    byId('kinds').replaceChildren(...commonest.map(([name, count]) => {
      const button = element('button', '', name, ' ', element('span', '', grouped(count)));
      button.addEventListener('click', () => {
        if (!this.wanted.delete(name)) this.wanted.add(name);
        button.ariaPressed = String(this.wanted.has(name));
        this.filter();
      });
      return button;
    }));
  }

  clear() {
    this.input.value = '';
    this.wanted.clear();
    for (const button of all('#kinds button')) button.ariaPressed = 'false';
    this.filter();
  }

  /** The current line stays current if it passes. */
  filter() {
    const { kinds, lines } = this.capture.data, typed = this.input.value.trim();
    const current = this.passing[this.list[this.rows.current]?.from];
    const pattern = new RegExp(typed.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
    const isWanted = kinds.map((kind) => this.wanted.size === 0 || this.wanted.has(family(kind)));
    const isNamed = kinds.map((kind) => pattern.test(kind.name));
    this.passing = [];
    lines.forEach((line, at) => {
      const kind = line[KIND];
      if (!isWanted[kind]) return;
      if (isNamed[kind] || pattern.test(line[SOURCE]) || pattern.test(line[GIST])) this.passing.push(at);
    });
    const share = this.passing.length < lines.length ? `${grouped(this.passing.length)} of ` : '';
    byId('count').textContent = `${share}${grouped(lines.length)} line${lines.length === 1 ? '' : 's'}`;
    this.arrange();
    const at = this.rowOf(current);
    if (at >= 0 && this.lines(at).to >= current) return this.rows.reveal(at, at);
    byId('inspector').hidden = true;
    this.rows.paint(0, 0);
  }

  arrange() {
    const { passing, capture: { data: { lines } } } = this;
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
    return lastWhere(this.list.length, (at) => this.passing[this.list[at].from] <= line);
  }

  /**
   * A row's first and last line.
   * @param {number} at
   */
  lines(at) {
    return { from: this.passing[this.list[at].from], to: this.passing[this.list[at].to] };
  }

  /**
   * A row's kind and gist. For a run they are its first delta's kind, and the text that it streamed.
   * @param {number} at
   */
  describe(at) {
    const { capture } = this, { lines } = capture.data;
    const members = this.passing.slice(this.list[at].from, this.list[at].to + 1);
    const deltas = members.filter((line) => family(capture.kind(line)) === 'stream_event');
    const gists = (/** @type {number[]} */ of) => of.map((line) => lines[line][GIST]);
    const gist = gists(deltas).join('') || (gists(members).filter(Boolean).at(-1) ?? '');
    return { kind: capture.kind(deltas[0] ?? members[0]), gist, count: members.length };
  }

  /** @param {number} at */
  draw(at) {
    const { role } = this.list[at], { from, to } = this.lines(at), { kind, gist, count } = this.describe(at);
    const line = this.capture.data.lines[from], time = line[TIME], isStream = family(kind) === 'stream_event';
    const lanes = element('span', 'lanes', element('i', ''));
    lanes.role = 'img';
    lanes.ariaLabel = LANE_NAMES[kind.lane];
    const name = isStream ? kind.name.slice(kind.name.lastIndexOf('/') + 1) : kind.name;
    const row = element(
      'div',
      `line ${role} from-${kind.lane}${isStream ? ' stream' : ''}`,
      element('span', 'number', String(line[NUMBER])),
      element('span', 'time', time === null ? '' : clock(time - this.capture.epoch)),
      lanes,
      element('span', role === 'run' ? 'kind fold' : 'kind', name),
    );
    if (role === 'run') {
      row.ariaExpanded = String(this.unfolded.has(line[RUN]));
      row.append(element('span', 'tag fold', `${grouped(count)} lines`));
    }
    if (kind.subagent) row.append(element('span', 'tag', 'subagent'));
    row.append(element('span', 'gist', gist.slice(0, 200)));
    const mark = [...this.marks].find(([marked]) => from <= marked && marked <= to)?.[1];
    if (mark) row.append(element('span', `pill ${mark.level}`, mark.rule));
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
    this.linked = this.lines(at);
    byId('inspector').hidden = false;
    this.inspect(at);
    this.onChoose(this.linked.from);
  }

  /** @param {number} at */
  inspect(at) {
    const { files, lines } = this.capture.data, { from, to } = this.lines(at), { kind, gist } = this.describe(at);
    const line = lines[from], file = files.length > 1 ? ` of ${files[line[FILE]]}` : '';
    if (to > from) inspect(`Lines ${line[NUMBER]}–${lines[to][NUMBER]}${file}, joined`, gist, false);
    else inspect(`Line ${line[NUMBER]}${file} · ${LANE_NAMES[kind.lane]} · ${kind.name}`, line[SOURCE], kind.json);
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
    if (isHidden()) this.clear();
    if (isHidden()) return;
    this.linked = span;
    const before = this.rowOf(span.from), at = before >= 0 && this.isLinked(before) ? before : before + 1;
    this.inspect(at);
    this.rows.reveal(at, this.rowOf(span.to));
  }

  /**
   * Goes to one line, out of its run and past the filter.
   * @param {number} line
   */
  go(line) {
    if (!this.passing.includes(line)) this.clear();
    this.unfolded.add(this.capture.data.lines[line][RUN]);
    this.arrange();
    const at = this.rowOf(line);
    this.chosen(at);
    this.rows.paint();
    this.rows.reveal(at, at);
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
