// The address of a place on the page: `#PATH:LINE`, `#PATH`, `#run` or `#drift`.
// `@NAME` after any but the first names a change, or a group of them.

/** @typedef {{link: HTMLAnchorElement, name: string, files: string[]}} Entry One of the list. */
/** @typedef {{entry: Entry, file: number, number: number | null, anchor?: string}} Place */

/** @type {Entry[]} */
const entries = all('nav a').map((link) => ({
  link: /** @type {HTMLAnchorElement} */ (link),
  name: all('.name', link)[0].textContent ?? '',
  files: JSON.parse(link.dataset.files ?? '[]'),
}));

/** @param {Entry} entry */
function idOf(entry) {
  return entry.link.dataset.id ?? '';
}

/** @param {Place} place */
function addressOf({ entry, file, number, anchor }) {
  const rest = anchor !== undefined ? `@${anchor}` : number === null ? '' : `:${number}`;
  return `#${encodeURI((entry.files[file] ?? idOf(entry)) + rest).replaceAll('#', '%23')}`;
}

/** The address, decoded. A `%` that starts no escape stands for itself, since a person who types it won't encode it. */
function addressText() {
  const escaped = location.hash.slice(1).replace(/[&+]/g, encodeURIComponent);
  return new URLSearchParams(`address=${escaped}`).get('address') ?? '';
}

/**
 * The place that an address names.
 * @param {string} address
 * @returns {Place | null}
 */
function placeAt(address) {
  /** @type {(path: string, number: number | null) => Place | null} */
  const inFile = (path, number) => {
    const entry = entries.find(({ files }) => files.includes(path));
    return entry ? { entry, file: entry.files.indexOf(path), number } : null;
  };
  const [, path, number] = /^(.*):(\d+)$/s.exec(address) ?? [];
  const inFiles = inFile(address, null) ?? inFile(path, Number(number));
  if (inFiles) return inFiles;
  for (const entry of entries) {
    const name = entry.files[0] ?? idOf(entry);
    if (address.startsWith(`${name}@`)) return { entry, file: 0, number: null, anchor: address.slice(name.length + 1) };
    if (address === name) return { entry, file: 0, number: null };
  }
  return null;
}

/**
 * Tells the user something about the address, or with no text takes the message away.
 * @param {string} text
 */
function announce(text) {
  byId('message').textContent = text;
}

/** @param {string} address */
async function copyLink(address) {
  const { href } = new URL(address, location.href), button = byId('copy');
  try {
    await navigator.clipboard.writeText(href);
    button.textContent = 'Copied';
    setTimeout(() => (button.textContent = 'Copy link'), 2000);
  } catch {
    announce(`The browser does not let this page copy. The link is ${href}`);
  }
}

/** Gives the links among the notes their addresses. */
function addressLinks() {
  for (const link of all('#notes a[data-entry]')) {
    const entry = entries.find((entry) => idOf(entry) === link.dataset.entry);
    if (entry) link.setAttribute('href', addressOf({ entry, file: 0, number: null, anchor: link.dataset.target }));
  }
}

for (const entry of entries) entry.link.href = addressOf({ entry, file: 0, number: null });
