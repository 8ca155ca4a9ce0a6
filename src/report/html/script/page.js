// Puts the list, the findings and the two panes together.

/** @type {{capture: Capture, wire: WirePane} | null} */
let opened = null;
let closing = new AbortController();

const links = /** @type {HTMLAnchorElement[]} */ (all('nav a'));
const systemDark = matchMedia('(prefers-color-scheme: dark)');

/** Opens the entry that the address names, or else the one that most needs a look. */
function openEntry() {
  const link = links.find(({ hash }) => hash === location.hash)
    ?? links.find(({ classList }) => classList.contains('failed'))
    ?? links.find(({ classList }) => classList.contains('warned'))
    ?? links.find(({ classList }) => classList.contains('capture'))
    ?? links[0];
  if (!link || link.ariaCurrent) return;
  for (const other of links) other.ariaCurrent = other === link ? 'page' : null;
  link.scrollIntoView({ block: 'nearest' });
  const id = link.hash.slice(1), data = document.getElementById(`data-${id}`);
  byId('notes').replaceChildren(/** @type {HTMLTemplateElement} */ (byId(`notes-${id}`)).content.cloneNode(true));
  byId('notes').scrollTop = 0;
  byId('panes').hidden = !data;
  closing.abort();
  closing = new AbortController();
  opened = data && openCapture(new Capture(JSON.parse(data.textContent ?? '')), closing.signal);
}

/**
 * @param {Capture} capture
 * @param {AbortSignal} signal
 */
function openCapture(capture, signal) {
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
  /** @type {TranscriptPane} */
  const transcript = new TranscriptPane(capture, (lines) => wire.follow(lines), signal);
  const wire = new WirePane(capture, marks, (line) => transcript.follow(line), signal);
  return { capture, wire };
}

/**
 * @param {Capture} capture
 * @param {HTMLElement} jump
 */
function lineOf(capture, jump) {
  return capture.find(Number(jump.dataset.file), Number(jump.dataset.line));
}

/**
 * @param {HTMLElement} finding
 * @param {HTMLElement} jump
 */
function goToFinding(finding, jump = all('.jump', finding)[0]) {
  for (const other of all('.finding')) other.ariaCurrent = other === finding ? 'true' : null;
  finding.scrollIntoView({ block: 'nearest' });
  if (!opened || jump.matches(':disabled')) return;
  opened.wire.go(lineOf(opened.capture, jump));
  byId('wire').focus();
}

/**
 * The neighbour of the current item, around the ends.
 * @template {HTMLElement} Item
 * @param {Item[]} items
 * @param {1 | -1} step
 */
function neighbour(items, step) {
  const at = items.findIndex((item) => item.ariaCurrent);
  return items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length);
}

/** @param {1 | -1} step */
function stepFinding(step) {
  const finding = neighbour(all('.finding'), step);
  if (finding) goToFinding(finding);
}

/** @param {1 | -1} step */
function stepEntry(step) {
  neighbour(links, step)?.click();
  // The next key may come before `hashchange` does.
  openEntry();
}

function isDark() {
  const { theme } = document.documentElement.dataset;
  return theme ? theme === 'dark' : systemDark.matches;
}

function showTheme() {
  byId('theme').ariaPressed = String(isDark());
}

function switchTheme() {
  document.documentElement.dataset.theme = isDark() ? 'light' : 'dark';
  showTheme();
}

function closeInspector() {
  byId('inspector').hidden = true;
  byId('wire').focus();
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map([
  ['t', () => byId('transcript').focus()],
  ['w', () => byId('wire').focus()],
  ['n', () => stepFinding(1)],
  ['p', () => stepFinding(-1)],
  ['f', () => document.getElementById('findings')?.toggleAttribute('open')],
  ['/', () => byId('filter').focus()],
  ['Escape', () => (byId('inspector').hidden ? opened?.wire.clear() : closeInspector())],
  ['d', switchTheme],
  [']', () => stepEntry(1)],
  ['[', () => stepEntry(-1)],
]);

document.addEventListener('keydown', (event) => {
  // AltGr, which types the brackets on many keyboards, counts as Ctrl and Alt together.
  if (event.metaKey || event.ctrlKey !== event.altKey || event.isComposing) return;
  if (event.target === byId('filter')) {
    if (event.key === 'Escape') opened?.wire.clear();
    if (!['Escape', 'Enter', 'ArrowDown'].includes(event.key)) return;
    byId('wire').focus();
  } else if (SHORTCUTS.has(event.key)) SHORTCUTS.get(event.key)?.();
  else return;
  event.preventDefault();
});

byId('notes').addEventListener('click', (event) => {
  const finding = closest(event, '.finding'), jump = closest(event, '.jump');
  const isReading = closest(event, '.finding :is(details, pre, a)') || getSelection()?.type === 'Range';
  if (finding && (jump || !isReading)) goToFinding(finding, jump ?? undefined);
});
byId('close').addEventListener('click', closeInspector);
byId('theme').addEventListener('click', switchTheme);
systemDark.addEventListener('change', showTheme);
addEventListener('hashchange', openEntry);
showTheme();
openEntry();
