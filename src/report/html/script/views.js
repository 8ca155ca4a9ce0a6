// The tables of a client's view, one for each rule that it broke.

/** @type {HTMLElement[]} */
let viewTables = [];

/** Takes the tables out of the notes of the capture that has been opened, and shows the first. */
function takeViews() {
  viewTables = all('#notes .views');
  for (const table of viewTables) table.remove();
  byId('view-slot').replaceChildren();
  showView(viewTables[0]?.dataset.rule);
}

/** @param {string | undefined} rule */
function showView(rule) {
  const table = viewTables.find(({ dataset }) => dataset.rule === rule);
  if (table) byId('view-slot').replaceChildren(Object.assign(table, { id: 'views' }));
}

function showFirstDifference() {
  const [first] = all('#views :is(del, ins)'), [box] = all('#views > div');
  if (first) box.scrollTop += first.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
}
