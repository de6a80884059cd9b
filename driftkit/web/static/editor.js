// The source editor. The YAML text is the one truth: the form asks the server to make each change in it.

import { announce, attempt, element, post } from "./api.js";

const PAUSE_MS = 250;
const $ = (id) => document.getElementById(id);
const { source, file } = $("editor").dataset;
const [text, bar] = [$("text"), document.querySelector(".bar")];
const tabs = [$("tab-yaml"), $("tab-form")];
let { version } = $("editor").dataset;
let saved = text.value;
let faultyLines = [];
let timer;
let last = Promise.resolve();

/** Each request starts from the text that the one before it left. */
function inTurn(work) {
  const done = last.then(work);
  last = done.catch(() => {});
  return done;
}

function complain(error) {
  bar.querySelector(".fault").textContent = error.message;
}

function drawGutter() {
  const lines = text.value.split("\n");
  const numbers = lines.map((_, at) => element("span", at + 1, faultyLines.includes(at + 1) ? "bad" : ""));
  $("gutter").replaceChildren(...numbers);
  text.rows = lines.length + 1;
}

function drawDiff(diff) {
  const tags = { "+": "ins", "-": "del" };
  const lines = diff.split("\n").slice(2);
  $("diff").replaceChildren(...lines.map((line) => element(tags[line[0]] ?? "span", line)));
  $("changes").hidden = !diff;
}

function drawProblem(problem, tone) {
  const item = element("li", "", tone);
  const isHere = problem.file === file;
  const place = element(isHere ? "button" : "span", isHere ? `Line ${problem.line}` : `${problem.file}:${problem.line}`);
  if (isHere) place.addEventListener("click", () => goTo(problem));
  item.append(place, element("span", [problem.message, problem.hint].filter(Boolean).join(". ")));
  return item;
}

function goTo({ line, column }) {
  select(tabs[0]);
  const start = text.value.split("\n", line - 1).reduce((length, each) => length + each.length + 1, 0) + column - 1;
  text.setSelectionRange(start, start);
  text.focus({ preventScroll: true });
  $("gutter").children[line - 1]?.scrollIntoView({ block: "center" });
}

async function check(changes = []) {
  const sent = text.value;
  const found = await post(`/api/sources/${source}/check`, { text: sent, changes });
  if (text.value !== sent) return;
  if (changes.length) text.value = found.text;
  const count = found.problems.length;
  const isChanged = text.value !== saved;
  faultyLines = found.problems.filter((each) => each.file === file).map((each) => each.line);
  $("problems").replaceChildren(
    ...found.problems.map((each) => drawProblem(each, "bad")),
    ...found.warnings.map((each) => drawProblem(each, "warn")),
  );
  const verdict = isChanged ? "Valid, and not saved yet" : "Valid, with no changes";
  $("state").textContent = count ? `${count} ${count === 1 ? "problem" : "problems"}` : verdict;
  $("state").className = count ? "bad" : "good";
  text.setAttribute("aria-invalid", count > 0);
  $("save").disabled = count > 0 || !isChanged;
  $("run-preview").disabled = count > 0;
  bar.querySelector(".fault").textContent = found.version === version ? "" : `${file} has changed since you opened it.`;
  if (!count) {
    const chosen = $("table").value;
    $("table").replaceChildren(...found.tables.map((name) => new Option(name, name, false, name === chosen)));
  }
  drawGutter();
  drawDiff(found.diff);
}

async function drawForm() {
  $("form").innerHTML = await post(`/sources/${source}/form`, { text: text.value });
}

function select(tab) {
  for (const each of tabs) {
    each.setAttribute("aria-selected", each === tab);
    each.tabIndex = each === tab ? 0 : -1;
    $(each.getAttribute("aria-controls")).hidden = each !== tab;
  }
  $("form").replaceChildren();
  if (tab === tabs[1]) inTurn(drawForm).catch((error) => $("form").append(element("p", error.message, "callout bad")));
}

/** Null takes the key out. */
function valueOf(control) {
  const { kind, off } = control.dataset;
  const value = control.value.trim();
  if (kind === "switch") return control.checked || JSON.parse(off);
  if (!value) return null;
  if (kind === "lines") return value.split(/\s*\n\s*/);
  return kind === "number" && Number.isInteger(Number(value)) ? Number(value) : value;
}

/** If the change can't be made, the form goes back to what the text says. */
function change(path, value) {
  return inTurn(() => check([{ path, value }])).catch((error) => {
    complain(error);
    return inTurn(drawForm).catch(complain);
  });
}

/** For a change that adds or removes controls. The focus goes on to where the table's next field is added. */
async function restructure(table, path, value) {
  const index = [...$("form").children].indexOf(table);
  await change(path, value);
  await inTurn(drawForm).catch(complain);
  $("form").children[index]?.querySelector("[name=field]").focus();
}

text.addEventListener("input", () => {
  drawGutter();
  clearTimeout(timer);
  timer = setTimeout(() => inTurn(check).catch(complain), PAUSE_MS);
});

$("form").addEventListener("input", ({ target }) => target.dataset.path && ($("save").disabled = false));

$("form").addEventListener("change", ({ target }) => {
  if (target.dataset.path) change(JSON.parse(target.dataset.path), valueOf(target));
});

$("form").addEventListener("click", ({ target }) => {
  if (target.dataset.remove) restructure(target.closest("fieldset"), JSON.parse(target.dataset.remove), null);
});

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const { dataset, elements } = event.target;
  const name = elements.field.value.trim();
  if (JSON.parse(dataset.taken).includes(name)) return complain(new Error(`There is a field ${name} already.`));
  restructure(event.target.closest("fieldset"), [...JSON.parse(dataset.add), name], { describe: elements.describe.value });
});

for (const [index, tab] of tabs.entries()) {
  tab.addEventListener("click", () => select(tab));
  tab.addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    tabs[1 - index].focus();
    select(tabs[1 - index]);
  });
}

async function preview() {
  $("preview").hidden = true;
  $("preview").innerHTML = await post(`/sources/${source}/preview`, { text: text.value, table: $("table").value });
  $("preview").hidden = false;
  $("preview").focus({ preventScroll: true });
  $("preview").scrollIntoView();
}

async function save() {
  const sent = text.value;
  const done = await post(`/api/sources/${source}/save`, { text: sent, version });
  [version, saved] = [done.version, sent];
  await check();
  $("state").textContent = "Saved";
  announce(done.message);
}

$("run-preview").addEventListener("click", ({ target }) => attempt(target, bar, () => last.then(preview)));
$("save").addEventListener("click", ({ target }) => attempt(target, bar, () => inTurn(save)));
addEventListener("beforeunload", (event) => text.value !== saved && event.preventDefault());
drawGutter();
inTurn(check).catch(complain);
