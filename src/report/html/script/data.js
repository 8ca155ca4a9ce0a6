// What the page holds of a capture. data.rs writes it.

/** @typedef {{lane: string, name: string, json: boolean, subagent: boolean}} Kind */
/**
 * @typedef {[file: number, line: number, time: number | null, kind: number, run: number, gist: string, source: string]}
 *   Line
 */
/**
 * @typedef {{kind: string, depth: number, head: string, tags: string[], body: string, bad: boolean,
 *   call: string, file: number, first: number, last: number}} Block
 */
/**
 * @typedef {{files: string[], language: string, status: string, release: string | null, blocks: Block[],
 *   kinds: Kind[], lines: Line[], omission: string | null, old?: [data: Data, stretches: number[][]]}} Data
 */
/** @typedef {{from: number, to: number}} Span Positions in a list, both ends included. */
/** @typedef {Span & {deltas: number[], text: string}} Run Neighbouring lines that stream one block. */

const FILE = 0, NUMBER = 1, TIME = 2, KIND = 3, RUN = 4, GIST = 5, SOURCE = 6;

/**
 * The last position for which `holds` is true, or -1. It must be true for all before that one.
 * @param {number} count
 * @param {(at: number) => boolean} holds
 */
function lastWhere(count, holds) {
  let low = 0, high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @param {Kind} kind */
function family(kind) {
  return kind.name.split('/')[0];
}

/** @param {Kind} kind */
function isStreamed(kind) {
  return kind.name.startsWith('stream_event');
}

class Capture {
  /** @type {Map<number, Run>} */
  runs = new Map();

  /**
   * @param {Data} data
   * @param {number} firstFile Findings and links number an old recording's files after the new one's.
   */
  constructor(data, firstFile) {
    this.data = data;
    this.firstFile = firstFile;
    /** Each file's positions in `lines`, where a pair's two files are merged. */
    this.byFile = data.files.map(() => /** @type {number[]} */ ([]));
    data.lines.forEach((line, at) => {
      this.byFile[line[FILE]].push(at);
      if (line[RUN] === 0) return;
      const run = this.runOf(at);
      this.runs.set(line[RUN], run);
      run.to = at;
      if (!isStreamed(this.kind(at))) return;
      run.deltas.push(at);
      run.text += line[GIST];
    });
    // A history's lines come in the order of the conversation, which may not be the file's.
    for (const positions of this.byFile) positions.sort((a, b) => data.lines[a][NUMBER] - data.lines[b][NUMBER]);
    /** The lines that made each block. */
    this.spans = data.blocks.map(({ file, first, last }) => ({
      from: this.find(firstFile + file, first),
      to: this.find(firstFile + file, last),
    }));
    /** A log's times count from 1970, and conform's own from the start of the process. */
    const hasStart = data.kinds.some((kind) => kind.name === 'process/start');
    this.epoch = hasStart ? 0 : (data.lines.find((line) => line[TIME] !== null)?.[TIME] ?? 0);
  }

  /**
   * The position of the record that holds a file's line, or -1 if the page lacks it.
   * @param {number} file
   * @param {number} number
   */
  find(file, number) {
    const { lines, omission } = this.data, positions = this.byFile[file - this.firstFile] ?? [];
    const at = lastWhere(positions.length, (at) => lines[positions[at]][NUMBER] <= number);
    if (at < 0) return -1;
    const isPastEnd = omission !== null && at === positions.length - 1 && lines[positions[at]][NUMBER] < number;
    return isPastEnd ? -1 : positions[at];
  }

  /**
   * Whether a file goes as far as a line. Its last record may take several.
   * @param {number} file
   * @param {number} number
   */
  has(file, number) {
    const last = this.data.lines[this.byFile[file - this.firstFile]?.at(-1) ?? -1];
    return last !== undefined && number < last[NUMBER] + last[SOURCE].trimEnd().split('\n').length;
  }

  /**
   * The block that a line is part of, or -1. Where blocks overlap, it is the one that began last, unless that is a tool
   * call and the line names another.
   * @param {number} line
   */
  blockAt(line) {
    const { spans, data: { blocks, lines } } = this;
    const around = [...spans.keys()].filter((at) => spans[at].from <= line && line <= spans[at].to);
    around.sort((a, b) => spans[b].from - spans[a].from || spans[a].to - spans[b].to);
    if (!blocks[around[0]]?.call) return around[0] ?? -1;
    return around.find((at) => blocks[at].call && lines[line][SOURCE].includes(blocks[at].call)) ?? around[0];
  }

  /**
   * The block that had come last by the time of a line, or else the first.
   * @param {number} line
   */
  blockBefore(line) {
    const { spans } = this;
    const before = [...spans.keys()].filter((at) => spans[at].from <= line);
    return before.sort((a, b) => spans[a].from - spans[b].from).at(-1) ?? 0;
  }

  /**
   * @param {number} line
   * @returns {Run}
   */
  runOf(line) {
    return this.runs.get(this.data.lines[line][RUN]) ?? { from: line, to: line, deltas: [], text: '' };
  }

  /** @param {number} line */
  kind(line) {
    return this.data.kinds[this.data.lines[line][KIND]];
  }
}
