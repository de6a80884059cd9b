// Fetches every record from the JSON endpoint and draws an ARIA grid. A virtual one holds only the rows in view.
const host = document.currentScript.previousElementSibling;
const {api, columns, names, virtual} = JSON.parse(host.dataset.grid);
const ROW_HEIGHT = 38, ROWS_IN_VIEW = 12;

function make(role, className, ...children) {
  const node = document.createElement('div');
  node.setAttribute('role', role);
  node.className = className;
  node.append(...children);
  return node;
}

function row(record, index) {
  const node = make('row', names.row, ...columns.map(column => make('gridcell', column.css, record[column.key] ?? '')));
  node.setAttribute('aria-rowindex', index + 2);
  if (virtual) node.style.cssText = `position:absolute;left:0;right:0;top:${index * ROW_HEIGHT}px`;
  return node;
}

(async () => {
  const records = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await (await fetch(`${api}&cursor=${cursor}`)).json();
    records.push(...page.items);
    cursor = page.next_cursor;
  }
  const head = make('row', names.head, ...columns.map(column => make('columnheader', column.css, column.label)));
  const body = make('rowgroup', ''), viewport = make('presentation', '', body);
  const grid = make('grid', names.grid, head, viewport);
  grid.id = names.id;
  grid.setAttribute('aria-rowcount', records.length + 1);
  const draw = () => {
    const first = Math.floor(viewport.scrollTop / ROW_HEIGHT);
    const shown = virtual ? records.slice(first, first + ROWS_IN_VIEW + 2) : records;
    body.replaceChildren(...shown.map((record, offset) => row(record, first + offset)));
  };
  if (virtual) {
    viewport.style.cssText = `overflow-y:auto;height:${ROWS_IN_VIEW * ROW_HEIGHT}px`;
    body.style.cssText = `position:relative;height:${records.length * ROW_HEIGHT}px`;
    viewport.onscroll = draw;
  }
  host.replaceWith(grid);
  draw();
})();
