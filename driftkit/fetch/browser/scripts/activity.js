// Tells when a frame's scripts have come to rest, by watching their timers and the changes that they make.

// Debounces and transitions are shorter. Longer timers are waited for only while the page looks unfinished.
const SHORT_TIMER_MS = 1000;
// How long a page that looks unfinished gets, in each step.
const PATIENCE_MS = 15000;
// A page that changes for this long without growing is showing an animation.
const CHURN_MS = 500;
// After this long the engine gets its turn, to look at the network and its own limit.
const TURN_MS = 1000;
const LOADING = /^\W*(loading|please wait|fetching|searching|processing|generating|wird geladen|lädt|chargement|cargando|carregando|caricamento|laden)\b.{0,30}$/i;

const startTimer = setTimeout.bind(window), requestFrame = requestAnimationFrame.bind(window);
const postTask = scheduler.postTask.bind(scheduler), now = performance.now.bind(performance);
const sleep = ms => new Promise(done => startTimer(done, ms));
const timers = new Map(), timesFired = new Map(), shadowRoots = [];
let changes = 0, peak = 0, waited = 0, usesFrames = false, worksOffThread = false, messages = 0;

/** Call `before` ahead of each call of a method. */
function spy(owner, name, before) {
  const original = owner[name];
  owner[name] = function (...values) {
    before.apply(this, values);
    return original.apply(this, values);
  };
}

for (const name of ['setTimeout', 'setInterval']) {
  const original = window[name].bind(window), repeats = name === 'setInterval';
  window[name] = (callback, delay, ...rest) => {
    const ms = Number(delay) || 0, key = `${ms} ${String(callback).slice(0, 200)}`;
    const id = original((...values) => {
      timesFired.set(key, (timesFired.get(key) || 0) + 1);
      if (!repeats) timers.delete(id);
      typeof callback === 'function' ? callback.apply(window, values) : (0, eval)(callback);
    }, delay, ...rest);
    timers.set(id, {key, ms, repeats, due: now() + ms});
    return id;
  };
}
for (const name of ['clearTimeout', 'clearInterval']) spy(window, name, id => timers.delete(id));
spy(window, 'requestAnimationFrame', () => usesFrames = true);
for (const kind of [IntersectionObserver, ResizeObserver]) spy(kind.prototype, 'observe', () => usesFrames = true);
spy(Worker.prototype, 'postMessage', () => worksOffThread = true);
spy(IDBFactory.prototype, 'open', () => worksOffThread = true);

// Frameworks render in slices, by posting messages to themselves. One that is on its way is in no queue yet.
const otherPort = new WeakMap();
window.MessageChannel = class extends MessageChannel {
  constructor() {
    super();
    otherPort.set(this.port1, this.port2).set(this.port2, this.port1);
    for (const port of [this.port1, this.port2]) port.addEventListener('message', () => messages = Math.max(0, messages - 1));
  }
};
spy(MessagePort.prototype, 'postMessage', function () { if (otherPort.get(this)?.onmessage) messages++; });

const observer = new MutationObserver(() => changes++), attachShadow = Element.prototype.attachShadow;
const WATCHED = {subtree: true, childList: true, characterData: true};
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  shadowRoots.push(root);
  observer.observe(root, WATCHED);
  return root;
};

const roots = () => [document, ...shadowRoots.filter(root => root.host.isConnected)];
const all = selector => roots().flatMap(root => [...root.querySelectorAll(selector)]);
const size = () => roots().reduce((count, root) => count + root.querySelectorAll('*').length, 0);
const isShown = element => element.checkVisibility({visibilityProperty: true});

/** The next paint, and the tasks that it set off. A frame that is out of sight is never painted. */
async function painted() {
  await Promise.race([new Promise(requestFrame), sleep(window === top ? 2000 : 100)]);
  await noTasks();
}

/** The lowest priority runs only when nothing else is queued, such as a framework's next slice of work. */
const noTasks = () => Promise.race([postTask(() => {}, {priority: 'background'}), sleep(CHURN_MS)]);

/** A timer that keeps coming back while nothing is added is a clock or a poll. */
const isRoutine = timer => (timesFired.get(timer.key) || 0) >= (timer.ms < 250 ? 3 : 1);
const isShort = timer => timer.repeats ? timer.ms < SHORT_TIMER_MS : timer.ms <= SHORT_TIMER_MS;

function showsLoading() {
  if (all('[aria-busy=true], [role=progressbar]:not([aria-valuenow])').some(isShown)) return true;
  return roots().some(root => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
      if (node.length < 200 && LOADING.test(node.data.trim()) && node.parentElement && isShown(node.parentElement)) {
        return !node.parentElement.closest('td:not(:only-child), [role=gridcell]:not(:only-child), a, label');
      }
    }
  });
}

function lacks(rows) {
  try {
    return Boolean(rows) && window === top && !window.length && !all(rows).length;
  } catch {
    return false;  // a selector that only driftkit knows, such as :contains()
  }
}

function hasWorkAhead(rows, isPolling) {
  const left = PATIENCE_MS - waited, pending = [...timers.values()].filter(timer => timer.due - now() < left);
  if (pending.some(timer => isShort(timer) && !isRoutine(timer))) return true;
  if (left <= 0) return false;
  if (messages > 0) return true;
  const refresh = /^\s*(\d+)\s*[;,]\s*\S/.exec(document.querySelector('meta[http-equiv=refresh i]')?.content);
  if (refresh && refresh[1] * 1000 < PATIENCE_MS && waited < refresh[1] * 1000 + SHORT_TIMER_MS) return true;
  if ((pending.length || worksOffThread || isPolling) && showsLoading()) return true;
  const isWorking = isPolling || worksOffThread && waited < SHORT_TIMER_MS;
  return (isWorking || pending.some(timer => !timer.repeats && !isRoutine(timer))) && lacks(rows);
}

/** Wait for the scripts to rest, and say whether they still haven't. `rows` selects what the page should come to show. */
driftkit.isMoving = async (rows, isPolling) => {
  if (!matchMedia('(scripting: enabled)').matches) return false;
  observer.observe(document, WATCHED);
  const began = now();
  for (let grewAt = began; now() - began < TURN_MS;) {
    const before = changes;
    await (usesFrames ? painted().then(painted) : noTasks());
    if (size() > peak) {
      peak = size();
      grewAt = now();
      timesFired.clear();
    }
    if (changes !== before && now() - grewAt < CHURN_MS) continue;
    if (!hasWorkAhead(rows, isPolling)) return false;
    const slept = now();
    await sleep(waited < SHORT_TIMER_MS ? 10 : 50);
    waited += now() - slept;
  }
  return true;
};

function expectWork() {
  timesFired.clear();
  waited = peak = 0;
}
