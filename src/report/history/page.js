'use strict';
// The address says what is shown: `#RELEASE`, `#NAME`, `#search=TEXT`, `#releases`, `#fields`, or all.
{
  const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  const SEARCH = 'search=', RELEASE = /^\d+\.\d+\.\d+$/;

  /** `totalCostUsd` finds `total_cost_usd`. @param {string} text */
  const plain = (text) => text.toLowerCase().replace(/[_-]/g, '');

  /** @typedef {{element: HTMLElement, text: string, names: string[], releases: string[], isChange: boolean}} Row */

  const sections = [...document.querySelectorAll('section')].map((section) => {
    const own = section.dataset.releases?.split(' ');
    const rows = [...section.querySelectorAll('[data-names]')].map((it) => {
      const element = /** @type {HTMLElement} */ (it), words = (element.querySelector('th') ?? element).textContent ?? '';
      const names = element.dataset.names?.split(' ') ?? [], releases = own ?? words.match(/\d+\.\d+\.\d+/g) ?? [];
      return { element, names, releases, text: plain([words, ...names, ...own ?? []].join(' ')), isChange: own !== undefined };
    });
    return { section, releases: own ?? [], rows };
  });
  const names = new Set(sections.flatMap(({ rows }) => rows.flatMap((row) => (row.isChange ? [] : row.names))));
  const byNumber = new Intl.Collator('en', { numeric: true }).compare;
  const releases = [...new Set(sections.flatMap((it) => it.releases))].sort(byNumber);

  /**
   * Which rows an address shows.
   * @param {string} address
   * @param {string[]} words
   * @returns {(row: Row) => boolean}
   */
  const testFor = (address, words) => {
    if (address === 'releases' || address === 'fields') return (row) => row.isChange === (address === 'releases');
    const isInside = (/** @type {string} */ name) => name.startsWith(address) && /^($|[.[])/.test(name.slice(address.length));
    if (names.has(address)) return (row) => row.names.some(isInside);
    // 2.1.24 is a release of its own, and not the start of 2.1.242.
    return (row) => words.every((word) => (RELEASE.test(word) ? row.releases.includes(word) : row.text.includes(word)));
  };

  /** @param {string} release */
  const missing = (release) => {
    const nearest = [releases.filter((it) => byNumber(it, release) < 0).at(-1), releases.find((it) => byNumber(it, release) > 0)];
    const links = nearest.filter(Boolean)
      .map((it) => Object.assign(document.createElement('a'), { href: `#${it}`, textContent: it }));
    if (links.length === 2) return [`${release} was never published. Its neighbours are `, links[0], ' and ', links[1], '.'];
    return [`${release} is not on this page, whose releases go from ${releases[0]} to ${releases.at(-1)}.`];
  };

  /** @type {(count: number, noun: string) => string} */
  const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

  /** @param {string} address */
  const typedFor = (address) =>
    address.startsWith(SEARCH) ? address.slice(SEARCH.length) : ['releases', 'fields'].includes(address) ? '' : address;

  /** @param {string} address */
  const show = (address) => {
    const typed = typedFor(address), words = plain(typed).split(/[\s*]+/).filter(Boolean), passes = testFor(address, words);
    const release = words.find((word) => RELEASE.test(word));
    let changes = 0, fields = 0;
    for (const { section, rows, releases } of sections) {
      const shown = rows.filter((row) => !(row.element.hidden = !passes(row))).length;
      section.hidden = rows.length > 0 ? shown === 0 : !releases.includes(release ?? '');
      if (releases.length > 0) changes += shown;
      else fields += shown;
    }
    const [releaseList, fieldList] = [byId('release-list'), byId('field-list')];
    fieldList.hidden = fields === 0;
    // What was asked for comes first.
    const [first, second] = typed && !release ? [fieldList, releaseList] : [releaseList, fieldList];
    if (first.nextElementSibling !== second) releaseList[first === fieldList ? 'before' : 'after'](fieldList);
    byId('count').textContent = `${counted(changes, 'change')}, ${counted(fields, 'field')}`;
    byId('message').replaceChildren(...(release && !releases.includes(release) ? missing(release) : []));
    document.title = `${typed || "The protocol's history"} · conform`;
  };

  /** A `%` that starts no escape stands for itself. */
  const address = () => new URLSearchParams(`at=${location.hash.slice(1).replace(/[&+]/g, encodeURIComponent)}`).get('at') ?? '';

  const open = () => {
    search.value = typedFor(address());
    show(address());
    // Sections that are out of sight have no true height, so the place is a link and its distance from the top.
    const { link, top } = history.state ?? {}, left = document.links[link];
    if (!left) return scrollTo(0, 0);
    const align = () => scrollBy(0, left.getBoundingClientRect().top - top);
    align();
    requestAnimationFrame(() => requestAnimationFrame(align));
  };

  search.addEventListener('input', () => {
    const typed = search.value.trim(), next = releases.includes(typed) || !typed ? typed : SEARCH + typed;
    // A search is one step for Back, however many keys it takes.
    history[history.state?.isTyped ? 'replaceState' : 'pushState']({ isTyped: true }, '', `#${encodeURI(next)}`);
    show(next);
    scrollTo(0, 0);
  });
  document.querySelector('main')?.addEventListener('click', ({ target }) => {
    const link = target instanceof Element && target.closest('a');
    if (link) history.replaceState({ link: [...document.links].indexOf(link), top: link.getBoundingClientRect().top }, '');
  });
  new ResizeObserver(([{ target }]) => {
    document.documentElement.style.setProperty('--header', `${target.getBoundingClientRect().height}px`);
  }).observe(document.querySelectorAll('header')[0]);
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', open);
  open();
}
