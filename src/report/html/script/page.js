// Puts the list, the findings and the panes together.

/** @type {Place} */
let place = { entry: entries[0], file: 0, number: null };
/** Whether the address lags behind `place`. */
let hasMoved = false;
/** Whether the user has not moved since going to a finding. */
let isAtStop = false;
/** @type {WirePane | null} */
let wire = null;
let closing = new AbortController();

/** The entry that most needs a look. */
function defaultEntry() {
  const first = (/** @type {string} */ name) => entries.find(({ link }) => link.classList.contains(name));
  return first('failed') ?? first('warned') ?? first('capture') ?? entries[0];
}

function openAddress() {
  const address = addressText(), named = placeAt(address);
  const { entry, file, number } = named ?? { entry: defaultEntry(), file: 0, number: null };
  if (number === null || !entry.link.ariaCurrent) openEntry(entry);
  if (address && !named) announce(`This page has nothing at ${address}. It shows ${entry.name} instead.`);
  if (wire && number !== null) {
    const { capture } = wire, line = capture.has(file, number) ? capture.find(file, number) : -1;
    const stop = stops().find((stop) => stop.matches('.jump') && lineOf(capture, stop) === line);
    if (line < 0) announce(`This page has no line ${number} of ${capture.data.files[file]}.`);
    else if (stop) goToStop(stop);
    else goToLine(line);
  }
  hasMoved = false;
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
  currentStop = null;
  byId('panes').hidden = !data;
  closing.abort();
  closing = new AbortController();
  wire = data && openCapture(new Capture(JSON.parse(data.textContent ?? '')), closing.signal);
  // The keys that scroll go to what has the focus.
  if (!data) notes.focus({ preventScroll: true });
}

/**
 * @param {Capture} capture
 * @param {AbortSignal} signal
 */
function openCapture(capture, signal) {
  const moved = () => {
    const line = capture.data.lines[pane.choice.line];
    if (line) setPlace({ entry: place.entry, file: line[FILE], number: line[NUMBER] });
  };
  /** @type {TranscriptPane} */
  const transcript = new TranscriptPane(capture, (lines) => {
    pane.follow(lines);
    moved();
  }, signal);
  const pane = new WirePane('', capture, marksOfFindings(capture), (line) => {
    transcript.follow(line);
    moved();
  }, signal);
  return pane;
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

/** @param {number} line */
function goToLine(line) {
  wire?.go(line);
  byId('wire').focus({ preventScroll: true });
  // In a narrow window the panes are below the findings.
  byId('wire-pane').scrollIntoView({ block: 'nearest' });
}

/** @param {HTMLElement} stop */
function goToStop(stop) {
  const isLine = stop.matches('.jump');
  if (!isLine) document.getElementById('findings')?.setAttribute('open', '');
  showStop(stop);
  if (wire && isLine) goToLine(lineOf(wire.capture, stop));
  else Object.assign(stop, { tabIndex: -1 }).focus({ preventScroll: true });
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
  if (entries.length > 1) openEntry(neighbour(entries, place.entry, step) ?? place.entry);
  recordPlace('pushState');
}

/** @type {Map<string, () => void>} */
const SHORTCUTS = new Map([
  ['t', () => byId('transcript').focus()],
  ['w', () => byId('wire').focus()],
  ['n', () => stepFinding(1)],
  ['p', () => stepFinding(-1)],
  ['f', () => document.getElementById('findings')?.toggleAttribute('open')],
  ['/', () => byId('filter').focus()],
  ['Escape', () => wire?.escape()],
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
  if (event.target === byId('filter')) {
    if (event.key === 'Escape') wire?.filter.clear();
    if (!['Escape', 'Enter', 'ArrowDown'].includes(event.key)) return false;
    byId('wire').focus();
    return true;
  }
  if (event.key === 'Enter') return isAtStop && [byId('wire'), currentStop].some((it) => it === event.target) && toggleCause();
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
document.addEventListener('click', () => recordPlace('pushState'));

byId('notes').addEventListener('click', (event) => {
  const finding = closest(event, '.finding'), jump = closest(event, '.jump');
  const isReading = closest(event, '.finding :is(details, pre, a)') || getSelection()?.type === 'Range';
  if (finding && (jump || !isReading)) goToStop(jump ?? all('.jump:enabled', finding)[0] ?? finding);
});
byId('copy').addEventListener('click', () => copyLink(addressOf(place)));
addEventListener('hashchange', openAddress);
if (entries.length > 0) openAddress();
