'use strict';
{
  const search = /** @type {HTMLInputElement} */ (document.getElementById('search'));
  const count = /** @type {HTMLElement} */ (document.getElementById('count'));

  /** `totalCostUsd` finds `total_cost_usd`. @param {string} text */
  const plain = (text) => text.toLowerCase().replace(/[_-]/g, '');

  const sections = [...document.querySelectorAll('section')].map((section) => {
    const rows = /** @type {HTMLElement[]} */ ([...section.querySelectorAll('tbody tr, li')]);
    return { section, rows: rows.map((row) => ({ row, text: plain(row.textContent ?? '') })) };
  });

  const filter = () => {
    const words = plain(search.value).split(/[\s*]+/);
    let shown = 0;
    for (const { section, rows } of sections) {
      const before = shown;
      for (const { row, text } of rows) {
        row.hidden = !words.every((word) => text.includes(word));
        shown += Number(!row.hidden);
      }
      section.hidden = shown === before;
    }
    count.textContent = shown === 1 ? '1 row' : `${shown} rows`;
  };
  search.addEventListener('input', filter);
  filter();
}
