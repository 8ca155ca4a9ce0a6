// Puts the list, the findings and the panes together.

/** @type {Place} */
let place = { entry: entries[0], file: 0, number: null };
/** Whether the address lags behind `place`. */
let hasMoved = false;
/** Whether the user has not moved since going to a finding. */
let isAtStop = false;
/** @type {Panes | null} */
let panes = null;
let closing = new AbortController();

/** The entry that most needs a look. */
function defaultEntry() {
  const first = (/** @type {string} */ name) => entries.find(({ link }) => link.classList.contains(name));
  return first('failed') ?? first('warned') ?? first('capture') ?? entries[0];
}

function openAddress() {
  const address = addressText(), named = placeAt(address);
  const { entry, file, number, anchor } = named ?? { entry: defaultEntry(), file: 0, number: null };
  if ((number === null && anchor === undefined) || !entry.link.ariaCurrent) openEntry(entry);
  if (address && !named) announce(`This page has nothing at ${address}. It shows ${entry.name} instead.`);
  if (anchor !== undefined) openAnchor(anchor);
  else if (panes && number !== null) {
    const { pane, line } = panes.find(file, number);
    const stop = stops().find((stop) => stop.matches('.jump') && lineOf(pane.capture, stop) === line);
    if (line < 0 || !pane.capture.has(file, number)) announce(`This page has no line ${number} of ${entry.files[file]}.`);
    else if (stop) goToStop(stop);
    else panes.go(pane, line);
  }
  restoreList();
  hasMoved = false;
}

/** @param {string} anchor */
function openAnchor(anchor) {
  const named = all('#notes [data-anchor]').find((it) => it.dataset.anchor === anchor);
  if (!named) return announce(`This page has no change ${anchor} in ${place.entry.name}.`);
  if (named.localName === 'article') return goToStop(stopsOf(named)[0]);
  setPlace({ ...place, anchor });
  named.scrollIntoView({ block: 'start' });
  byId('notes').focus({ preventScroll: true });
}

/** @param {Entry} entry */
function openEntry(entry) {
  for (const { link } of entries) link.ariaCurrent = link === entry.link ? 'page' : null;
  entry.link.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  document.title = `${entry.name} · conform`;
  setPlace({ entry, file: 0, number: null });
  const id = idOf(entry), data = document.getElementById(`data-${id}`), notes = byId('notes');
  notes.replaceChildren(/** @type {HTMLTemplateElement} */ (byId(`notes-${id}`)).content.cloneNode(true));
  notes.scrollTop = 0;
  addressLinks();
  takeViews();
  currentStop = null;
  byId('panes').hidden = !data;
  closing.abort();
  closing = new AbortController();
  /** @type {(file: number, number: number) => void} */
  const moved = (file, number) => setPlace({ entry, file, number });
  panes = data && new Panes(JSON.parse(data.textContent ?? ''), moved, closing.signal);
  if (document.getElementById('views')) panes?.showOld(false);
  showFirstDifference();
  // The keys that scroll go to what has the focus.
  if (!data) notes.focus({ preventScroll: true });
}

/** Keeps, with the address that is being left, how the list of changes was scrolled and unfolded. */
function rememberList() {
  if (panes) return;
  const open = all('#notes details').map((it) => it.hasAttribute('open'));
  const link = all('#notes a').findIndex((it) => it === document.activeElement);
  history.replaceState({ open, link, top: byId('notes').scrollTop, pageTop: scrollY }, '');
}

function restoreList() {
  if (panes || !history.state) return;
  const { open, link, top, pageTop } = history.state;
  all('#notes details').forEach((it, at) => it.toggleAttribute('open', open[at] === true));
  all('#notes a')[link]?.focus({ preventScroll: true });
  byId('notes').scrollTop = top;
  scrollTo(0, pageTop);
}

/** @param {Place} next */
function setPlace(next) {
  [place, hasMoved, isAtStop] = [next, true, false];
  announce('');
}

/**
 * Writes the place into the address. Back returns to a place that was left by `pushState`.
 * @param {'pushState' | 'replaceState'} how
 */
function recordPlace(how) {
  if (hasMoved && addressOf(place) !== location.hash) history[how](null, '', addressOf(place));
  hasMoved = false;
}

/** @param {HTMLElement} stop */
function goToStop(stop) {
  const isLine = stop.matches('.jump'), anchor = stop.closest('article')?.dataset.anchor;
  if (!isLine) document.getElementById('findings')?.setAttribute('open', '');
  showStop(stop);
  showView(stop.closest('article')?.dataset.rule);
  if (panes && isLine) {
    const { file, line: number, find, oldFile, oldLine, oldFind } = stop.dataset;
    const { pane, line } = panes.find(Number(file), Number(number));
    panes.showOld(anchor !== undefined);
    panes.go(pane, line, find);
    if (oldLine) panes.goInOld(panes.find(Number(oldFile), Number(oldLine)).line, oldFind);
  } else Object.assign(stop, { tabIndex: -1 }).focus({ preventScroll: true });
  if (anchor !== undefined) setPlace({ entry: place.entry, file: 0, number: null, anchor });
  showFirstDifference();
  isAtStop = true;
}

/**
 * The item before or after the current one, around the ends.
 * @template Item
 * @param {Item[]} items
 * @param {Item | null} current
 * @param {1 | -1} step
 */
function neighbour(items, current, step) {
  const at = items.findIndex((item) => item === current);
  return items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length);
}

/** @param {1 | -1} step */
function stepFinding(step) {
  const stop = neighbour(stops(), currentStop, step);
  if (stop) goToStop(stop);
  recordPlace('pushState');
}

/** @param {1 | -1} step */
function stepEntry(step) {
  rememberList();
  if (entries.length > 1) openEntry(neighbour(entries, place.entry, step) ?? place.entry);
  recordPlace('pushState');
}

/** @param {boolean} showsOld */
function showBesideWire(showsOld) {
  panes?.showOld(showsOld);
  byId(panes?.showsOld ? 'old-wire' : 'transcript').focus();
}

const MOVES = ['ArrowDown', 'ArrowUp', 'j', 'k', 'Home', 'End'];

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map([
  ['t', () => showBesideWire(false)],
  ['o', () => showBesideWire(!panes?.showsOld)],
  ['w', () => byId('wire').focus()],
  ['n', () => stepFinding(1)],
  ['p', () => stepFinding(-1)],
  ['f', () => document.getElementById('findings')?.toggleAttribute('open')],
  ['/', () => panes?.active.filter.input.focus()],
  ['Escape', () => panes?.active.escape()],
  ['c', () => copyLink(addressOf(place))],
  ['d', switchTheme],
  [']', () => stepEntry(1)],
  ['[', () => stepEntry(-1)],
]);

/**
 * Tells whether the key was one of the page's own.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  // AltGr, which types the brackets on many keyboards, counts as Ctrl and Alt together.
  if (event.metaKey || event.ctrlKey !== event.altKey || event.isComposing) return false;
  const wire = panes?.active;
  if (wire && event.target === wire.filter.input) {
    if (event.key === 'Escape') wire.filter.clear();
    if (!['Escape', 'Enter', 'ArrowDown'].includes(event.key)) return false;
    wire.rows.view.focus();
    return true;
  }
  if (event.key === 'Enter') return isAtStop && [wire?.rows.view, currentStop].some((it) => it === event.target) && toggleCause();
  if (panes && MOVES.includes(event.key) && !closest(event, '#panes, #notes :is(.list, pre)')) {
    // Nothing that has the focus would act on the key.
    panes.wire.rows.view.focus();
    panes.wire.rows.key(event);
    return true;
  }
  SHORTCUTS.get(event.key)?.();
  return SHORTCUTS.has(event.key);
}

document.addEventListener('keydown', (event) => {
  if (!onKey(event)) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
// Not on keydown: browsers limit how often the address changes, and a key that is held repeats faster than that.
document.addEventListener('keyup', () => recordPlace('replaceState'));
document.addEventListener('click', rememberList, { capture: true });
document.addEventListener('click', () => recordPlace('pushState'));

byId('notes').addEventListener('click', (event) => {
  const finding = closest(event, '.finding'), jump = closest(event, '.jump');
  const isReading = closest(event, '.finding :is(details, pre, a)') || getSelection()?.type === 'Range';
  if (finding && (jump || !isReading)) goToStop(jump ?? stopsOf(finding)[0]);
});
byId('show-old').addEventListener('click', () => showBesideWire(true));
byId('show-transcript').addEventListener('click', () => showBesideWire(false));
byId('copy').addEventListener('click', () => copyLink(addressOf(place)));
addEventListener('hashchange', openAddress);
history.scrollRestoration = 'manual';
if (entries.length > 0) openAddress();
