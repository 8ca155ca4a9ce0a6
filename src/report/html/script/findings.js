// The findings above the panes. A stop is what `n` and `p` go to: each line that a finding names, or else the finding.

/** @type {HTMLElement | null} */
let currentStop = null;

function stops() {
  return all('#notes article').flatMap((article) => {
    const jumps = all('.jump:enabled', article);
    return jumps.length > 0 ? jumps : [article];
  });
}

/**
 * @param {Capture} capture
 * @param {HTMLElement} jump
 */
function lineOf(capture, jump) {
  return capture.find(Number(jump.dataset.file), Number(jump.dataset.line));
}

/**
 * The lines at fault. Disables the buttons of lines that the page lacks.
 * @param {Capture} capture
 */
function marksOfFindings(capture) {
  /** @type {Map<number, Mark>} */
  const marks = new Map();
  for (const finding of all('.finding')) {
    const { level = '', rule = '' } = finding.dataset;
    for (const jump of all('.jump', finding)) {
      const line = lineOf(capture, jump);
      jump.toggleAttribute('disabled', line < 0);
      if (jump.matches('.fault') && (!marks.has(line) || level === 'error')) marks.set(line, { level, rule });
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
