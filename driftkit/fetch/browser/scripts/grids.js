// Reads virtual grids whole. Such a grid keeps only the rows near its viewport, and empty space for the others.
//
// Empty space out of view makes a scroller a suspect, and it is virtual if scrolling there replaces rows. It is then
// scrolled through in overlapping windows. Each must hold the last row of the one before, so that none is missed.

// Less empty space than this is a margin, not a missing row.
const MIN_GAP = 24;
// Fewer lines than this that all change are a status display, not a list.
const MIN_ROWS = 5;
// Overlap is sought this often, with a shorter step each time, before the grid is given up.
const MAX_MISSES = 4;
/** The rows of each virtual list, by the element that holds them. */
const gathered = new Map();
let gathering = null, watchesScrolling = false;

spy(EventTarget.prototype, 'addEventListener', type => watchesScrolling ||= type === 'scroll');
spy(IntersectionObserver.prototype, 'observe', () => watchesScrolling = true);

function forgetGrids() {
  gathered.clear();
  gathering = null;
}

const parentOf = element => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;
const elementsIn = element => [...childrenOf(element)].filter(node => node.nodeType === Node.ELEMENT_NODE);
const textOf = node => node.nodeType === Node.TEXT_NODE ? node.data
  : node.localName === 'style' || node.localName === 'script' ? ''
  : shadowRoots.length ? [...childrenOf(node)].map(textOf).join('') : node.textContent;

function scrolls(element) {
  return element.scrollHeight > element.clientHeight + 1 && element.clientHeight > 0
    && element !== document.scrollingElement && /auto|scroll/.test(getComputedStyle(element).overflowY);
}

function scrollerOf(element) {
  while (element && !scrolls(element)) element = parentOf(element);
  return element ?? document.scrollingElement;
}

/** Where an element lies in what the scroller scrolls. */
function span(element, scroller) {
  const origin = (scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top) - scroller.scrollTop;
  const box = element.getBoundingClientRect();
  return {top: box.top - origin, bottom: box.bottom - origin};
}

/** The children that show text, from the top. */
function rowsIn(holder, scroller) {
  return elementsIn(holder)
    .flatMap(element => element.localName === 'slot' ? elementsIn(element) : [element])
    .map(element => ({element, text: textOf(element).trim(), ...span(element, scroller)}))
    .filter(row => row.text && row.bottom > row.top)
    .sort((one, other) => one.top - other.top);
}

/** Note, for each scroller, the end of the lowest empty space that is out of its view. */
function findGaps(element, scroller, gaps) {
  if (scrolls(element)) scroller = element;
  const own = element === scroller ? {top: 0, bottom: scroller.scrollHeight} : span(element, scroller);
  const children = elementsIn(element);
  if (children.length && (element === scroller || own.bottom - own.top > scroller.clientHeight)) {
    const view = {top: scroller.scrollTop, bottom: scroller.scrollTop + scroller.clientHeight};
    let covered = own.top;
    for (const {top, bottom} of [...rowsIn(element, scroller), {top: own.bottom, bottom: own.bottom}]) {
      const unseen = Math.max(top - Math.max(covered, view.bottom), Math.min(top, view.top) - covered);
      const isBlank = covered === own.top && scroller === document.scrollingElement;  // as page decoration often is
      if (unseen >= (isBlank ? scroller.clientHeight : MIN_GAP)) {
        gaps.set(scroller, Math.max(gaps.get(scroller) ?? 0, own.bottom));
      }
      covered = Math.max(covered, bottom);
    }
  }
  // A scroller may lie anywhere, but only something tall can hold one that has rows to spare.
  for (const child of children) if (!child.clientHeight || child.scrollHeight > 3 * MIN_GAP) findGaps(child, scroller, gaps);
}

/** The scroller's lists: elements whose children are stacked and short. A path finds each again after a redraw. */
function listsIn(element, scroller, path = [], lists = new Map()) {
  const rows = rowsIn(element, scroller);
  const isList = rows.length > 1 && rows.at(-1).top > rows[0].top;
  if (isList && rows.every(row => row.bottom - row.top <= scroller.clientHeight)) lists.set(path.join(), {path, rows});
  elementsIn(element).forEach((child, place) => {
    if (child.childElementCount || child.shadowRoot || child.localName === 'slot') {
      if (!scrolls(child)) listsIn(child, scroller, [...path, place], lists);
    }
  });
  return lists;
}

const follow = (scroller, path) => path.reduce((element, place) => element && elementsIn(element)[place], scroller);

async function moveTo(scroller, top) {
  scroller.scrollTo({top, behavior: 'instant'});
  usesFrames = true;
  expectWork();
  await painted();
}

/** The lists whose rows are exchanged for others when the scroller goes to `end`. Yields to wait for the page. */
async function* virtualLists(scroller, end) {
  if (scroller.scrollTop) yield await moveTo(scroller, 0);
  const before = listsIn(scroller, scroller), height = scroller.scrollHeight, found = [];
  yield await moveTo(scroller, end - scroller.clientHeight);
  const after = listsIn(scroller, scroller);
  for (const [key, {path, rows}] of before) {
    const later = after.get(key)?.rows;
    if (!later || found.some(list => `${key},`.startsWith(list.path.map(place => `${place},`).join('')))) continue;
    const hasMoved = later.at(-1).bottom > rows.at(-1).bottom + 1 && later.at(-1).text !== rows.at(-1).text;
    // A list that only grew, and made the page longer, is paging by scroll, which the table has to ask for.
    if (hasMoved && (later[0].text !== rows[0].text || scroller.scrollHeight <= height + MIN_GAP)) found.push({path, rows: []});
  }
  const text = textOf(scroller), isGone = ({rows}) => rows.length >= MIN_ROWS && !rows.some(row => text.includes(row.text));
  if (!found.length && scroller !== document.scrollingElement && [...before.values()].some(isGone)) {
    throw new GridError("its rows leave when it is scrolled, and those that follow can't be found");
  }
  yield await moveTo(scroller, 0);
  return found;
}

/** The rows in view, with the place in `list.rows` that they take over from; null if they don't join on. */
function overlap(list, scroller) {
  const holder = follow(scroller, list.path), last = list.rows.at(-1);
  // A grid keeps the row that has the focus, wherever that is.
  const rows = (holder ? rowsIn(holder, scroller) : []).filter((row, at, rows) => (
    rows.length < 3 || row.top - (rows[at - 1]?.bottom ?? -Infinity) < scroller.clientHeight
      || (rows[at + 1]?.top ?? Infinity) - row.bottom < scroller.clientHeight
  ));
  if (!last) return rows;
  const distance = row => Math.abs(row.top - last.top);
  const joint = rows.filter(row => row.text === last.text).sort((one, other) => distance(one) - distance(other))[0];
  return joint ? rows.slice(rows.indexOf(joint) + 1) : null;
}

/** Whether rows look like stand-ins, or stop short of the viewport's end. */
function isUnfinished(list, rows, scroller) {
  const joined = [...list.rows.slice(-1), ...rows], width = list.rows[0]?.width ?? 0;
  const viewEnd = scroller.scrollTop + scroller.clientHeight;
  if (!rows.length || (joined.at(-1).bottom < viewEnd - MIN_GAP)) return true;
  return joined.some((row, at) => at && (
    row.text === joined[at - 1].text || LOADING.test(row.text) || row.top - joined[at - 1].bottom >= MIN_GAP
      || row.element.childElementCount < width || /^\d+$/.test(row.text)
  ));
}

async function* gather(scroller, end) {
  const lists = yield* virtualLists(scroller, end);
  for (let misses = 0, from = 0, turn = now(); lists.length;) {
    let added = lists.map(list => overlap(list, scroller));
    const isDoubtful = () => added.some((rows, at) => !rows || isUnfinished(lists[at], rows, scroller));
    for (const wait of [painted, painted, null]) {
      if (!isDoubtful() && now() - turn < PATIENCE_MS) break;
      if (wait) await wait(); else { yield; turn = now(); }
      added = lists.map(list => overlap(list, scroller));
    }
    if (added.includes(null)) {
      if (++misses > MAX_MISSES) throw new GridError(`its rows stop joining up after ${lists[0].rows.length}`);
      await moveTo(scroller, (from + scroller.scrollTop) / 2);
      continue;
    }
    lists.forEach((list, at) => list.rows.push(...added[at].map(({element, ...row}) => (
      {...row, width: element.childElementCount, index: element.ariaRowIndex, markup: markupOf(element)}
    ))));
    misses = 0;
    from = scroller.scrollTop;
    const next = Math.min(...lists.map(list => list.rows.at(-1)?.top ?? 0));
    const isLast = from + scroller.clientHeight >= scroller.scrollHeight - 1 || next + 2 * scroller.clientHeight < from;
    if (isLast || (from + scroller.clientHeight >= end && added.every(rows => !rows.length))) break;
    await moveTo(scroller, Math.max(next - MIN_GAP, from + MIN_GAP));
    if (scroller.scrollTop <= from) throw new GridError(`it doesn't scroll on after ${lists[0].rows.length} rows`);
  }
  for (const list of lists) {
    checkWhole(list.rows, scroller);
    gathered.set(follow(scroller, list.path), list.rows);
  }
}

class GridError extends Error {}

function checkWhole(rows, scroller) {
  const last = rows.at(-1);
  rows.forEach((row, at) => {
    if (at && row.index && rows[at - 1].index && row.index - rows[at - 1].index > 1 && row.top - rows[at - 1].bottom >= MIN_GAP) {
      throw new GridError(`the rows between ${rows[at - 1].index} and ${row.index} never showed`);
    }
    if (LOADING.test(row.text) && row.width < rows[0].width) throw new GridError(`row ${at + 1} never loaded`);
  });
  if (scroller !== document.scrollingElement && scroller.scrollHeight - (last?.bottom ?? 0) > scroller.clientHeight) {
    throw new GridError(`it has room for more than the ${rows.length} rows that showed`);
  }
}

/** A grid may also leave out the columns that are out of view. It draws them all once it is wide enough. */
function widen(grid) {
  const drawn = new Set([...grid.querySelectorAll('[aria-colindex]')].map(cell => cell.ariaColIndex)).size;
  if (!drawn || drawn >= grid.ariaColCount) return false;
  const missing = [grid, ...grid.querySelectorAll(':not([role=row] *)')]
    .reduce((most, box) => Math.max(most, box.clientWidth && box.scrollWidth - box.clientWidth), 0);
  const boxes = [];
  for (let box = grid; box && missing; box = parentOf(box)) boxes.push([box, box.offsetWidth + missing + MIN_GAP]);
  for (const [box, width] of boxes) box.style.setProperty('min-width', `${width}px`, 'important');
  return missing > 0;
}

async function* gatherAll() {
  if (all('[aria-colcount]').filter(widen).length) {
    usesFrames = true;
    yield expectWork();
  }
  if (!document.body || !(watchesScrolling || window.onscroll || all('*').some(element => element.onscroll))) return;
  const gaps = new Map();
  findGaps(document.body, document.scrollingElement, gaps);
  for (const [scroller, end] of gaps) yield* gather(scroller, end);
}

/** Go on gathering. Gives "wait" if the page has to settle first, nothing when done, or else what is wrong. */
driftkit.gatherGrids = async given => {
  options = given;
  try {
    return (await (gathering ??= gatherAll()).next()).done ? null : 'wait';
  } catch (error) {
    if (error instanceof GridError) return error.message;
    throw error;
  }
};
