// The findings above the panes. A stop is what `n` and `p` go to: each line that a finding names, or else the finding.

/** @type {HTMLElement | null} */
let currentStop = null;

function stops() {
  return all('#notes article').flatMap(stopsOf);
}

/** @param {HTMLElement} article */
function stopsOf(article) {
  const jumps = all('.jump:enabled', article);
  return jumps.length > 0 ? jumps : [article];
}

/**
 * @param {Capture} capture
 * @param {HTMLElement} jump
 */
function lineOf(capture, jump) {
  return capture.find(Number(jump.dataset.file), Number(jump.dataset.line));
}

/**
 * Disables the buttons of lines that the page lacks.
 * @param {Capture[]} captures
 */
function disableJumps(captures) {
  for (const jump of all('.jump')) jump.toggleAttribute('disabled', captures.every((it) => lineOf(it, jump) < 0));
}

/**
 * The lines at fault.
 * @param {Capture} capture
 */
function marksOfFindings(capture) {
  /** @type {Map<number, Mark>} */
  const marks = new Map();
  for (const finding of all('.finding')) {
    const { level = '', rule = '' } = finding.dataset;
    for (const jump of all('.jump.fault', finding)) {
      const line = Math.max(lineOf(capture, jump), capture.find(Number(jump.dataset.oldFile), Number(jump.dataset.oldLine)));
      if (line >= 0 && (!marks.has(line) || level === 'error')) marks.set(line, { level, rule });
    }
  }
  return marks;
}

/** @param {HTMLElement} stop */
function showStop(stop) {
  const article = /** @type {HTMLElement} */ (stop.closest('article'));
  currentStop = stop;
  for (const other of all('#notes [aria-current]')) other.ariaCurrent = null;
  article.ariaCurrent = stop.ariaCurrent = 'true';
  article.closest('details:not(#findings)')?.setAttribute('open', '');
  for (const it of [article, stop]) it.scrollIntoView({ block: 'nearest' });
}

/** Folds or unfolds the cause of the current finding. Tells whether it has one. */
function toggleCause() {
  const cause = currentStop?.closest('article')?.querySelector('details');
  if (!cause) return false;
  const findings = document.getElementById('findings');
  cause.open = !cause.open || findings?.hasAttribute('open') === false;
  findings?.setAttribute('open', '');
  cause.scrollIntoView({ block: 'nearest' });
  return true;
}
