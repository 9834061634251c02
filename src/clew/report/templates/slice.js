"use strict";

// Expressions are in the order of the source, and go by their index. Each is [file, line, start, end].
// A step is one execution of an expression. Steps are in the order of the run: see slice/executions.py.
const { expressions, sites, steps, texts, roots, rare, isThinned, paths } = JSON.parse(byId("graph").textContent);
const ADOPTED = -2;
const MOST_LISTED = 200;
const WIDEST = 160;

const siteOf = step => sites[steps[step][0]];
const keyOf = step => siteOf(step)[0];
const lineId = key => `L${expressions[key][0]}-${expressions[key][1]}`;
const isInside = (inner, outer) =>
  lineId(inner) === lineId(outer) && expressions[inner][2] >= expressions[outer][2] && expressions[inner][3] <= expressions[outer][3];

// An execution may take several steps, each continuing the one before. The last stands for them all.
const finished = steps.map((_, step) => step);
for (let step = steps.length; --step; ) {
  const [site, , [first]] = steps[step];
  if (site >= 0 && first && steps[first][0] === site) finished[first] = finished[step];
}
const laps = sites.map(() => []);
const sitesOf = expressions.map(() => []);
const users = steps.map(() => []);
const sources = step => {
  const [, , data, control, fillers = []] = steps[step];
  return [...data.map(each => [each, "data"]), ...fillers.map(each => [each, "filled it"]), [control, "control"]].filter(([each]) => each);
};
sites.forEach(([key], site) => sitesOf[key].push(site));
steps.forEach(([site], step) => {
  if (site >= 0 && finished[step] === step) laps[site].push(step);
  for (const [cause, role] of sources(step)) if (role !== "filled it") users[cause].push([step, role]);
});
const parts = steps.map(() => []);
finished.forEach((last, step) => parts[last].push(step));

let selected = null;
let painted = [];

function byId(id) {
  return document.getElementById(id);
}

// Follow edges through joins, and for as long as they stay in this execution of the line. Returns the executions that
// they leave it for, the nearest of each expression, each with its role and with how many there were.
function beyond(starts, edges, line = null) {
  const reached = new Map(starts.map(step => [step, "data"]));
  const found = new Map();
  const work = [...starts];
  const leave = (step, role) => {
    const known = found.get(keyOf(step)) ?? { step, role, all: new Set() };
    const isNearer = edges === sources ? step > known.step : step < known.step;
    const isBetter = (known.role === "control") !== (role === "control") ? role !== "control" : isNearer;
    found.set(keyOf(step), isBetter ? { ...known, step, role } : known);
    known.all.add(step);
  };
  for (const step of work) {
    for (const [next, edge] of edges(step)) {
      const inherited = reached.get(step);
      const role = inherited === "control" || edge === "data" ? inherited : edge;
      if (reached.has(next) && (reached.get(next) !== "control" || role === "control")) continue;
      reached.set(next, steps[next][0] === ADOPTED && role === "data" ? "another lap" : role);
      const stored = edges === sources ? next : step;
      const isOwn = siteOf(next) && lineId(keyOf(next)) === line && (siteOf(stored)?.[1] !== "store" || finished[next] === finished[step]);
      // An import runs its module, which says nothing about any line in there.
      if (role === "control" && siteOf(edges === sources ? next : starts[0])?.[1] === "import") continue;
      if (!siteOf(next) || (isOwn && !(role === "control" && finished[next] !== finished[step] && edges !== sources))) work.push(next);
      else leave(finished[next], siteOf(next)[1] === "test" && edges === sources ? "control" : role);
    }
  }
  return [...found.values()].sort((a, b) => (a.role === "control") - (b.role === "control") || b.step - a.step);
}

function paint(key, tone) {
  const line = lineById(lineId(key));
  const marks = [...line.querySelectorAll("mark")].filter(mark => mark.dataset.key >= 0 && isInside(+mark.dataset.key, key));
  for (const each of [line, ...marks]) {
    each.classList.add(tone);
    painted.push(each);
  }
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function entry(step, tone, role) {
  const [file, line, start, end] = expressions[keyOf(step)];
  const characters = [...lineById(lineId(keyOf(step))).lastChild.textContent];
  const part = (from, to) => characters.slice(Math.max(from, 0), to).join("");
  const last = Math.min(end, start + WIDEST);
  const code = element("code", "", part(start - WIDEST, start).trimStart(), element("mark", "", part(start, last)), part(last, last + WIDEST));
  const place = element("span", "place", `${paths[file]}:${line}`);
  const button = element("button", `entry ${tone}`, element("span", "", place, element("span", "role", role)), code);
  if (texts[steps[step][1]]) button.append(element("code", "value", texts[steps[step][1]]));
  place.title = byId(`F${file}`).querySelector(".path").textContent;
  button.title = texts[steps[step][1]];
  button.dataset.step = step;
  return button;
}

function list(id, tone, found) {
  const items = found.slice(0, MOST_LISTED).map(({ step, role, all }) => entry(step, tone, all?.size > 1 ? `${role}, 1 of ${all.size}` : role));
  if (found.length > MOST_LISTED) items.push(`and ${found.length - MOST_LISTED} more`);
  byId(id).replaceChildren(...items.map(item => element("li", "", item)));
}

function listLaps() {
  const all = laps[steps[selected][0]];
  const index = all.indexOf(selected);
  const first = Math.max(0, index - MOST_LISTED);
  byId("stepper").hidden = all.length < 2;
  byId("lap").textContent = `Execution ${index + 1} of ${all.length}${isThinned ? " kept" : ""}`;
  byId("earlier").disabled = index === 0;
  byId("later").disabled = index === all.length - 1;
  const rows = all.slice(first, index + MOST_LISTED + 1).map((step, at) => {
    const row = element("li", step === selected ? "current" : "", element("span", "muted", first + at + 1), element("code", "", texts[steps[step][1]]));
    row.dataset.step = step;
    return row;
  });
  byId("laps").replaceChildren(...rows);
  byId("laps").scrollTop = rows[index - first].offsetTop - byId("laps").clientHeight / 2 + 10;
}

function show(step) {
  painted.forEach(each => each.classList.remove("selected", "cause", "effect"));
  painted = [];
  selected = step;
  byId("prompt").hidden = step !== null;
  byId("selection").hidden = step === null;
  byId("back").disabled = !history.state;
  document.querySelector("aside").scrollTop = 0;
  if (step === null) return;
  const line = lineId(keyOf(step));
  paint(keyOf(step), "selected");
  byId("selected").replaceChildren(entry(step, "selected", values.some(each => each.step === step) ? "the value" : ""));
  listLaps();
  for (const [id, tone, edges] of [["causes", "cause", sources], ["effects", "effect", each => users[each]]]) {
    const found = beyond(parts[step], edges, line);
    found.filter(each => lineId(keyOf(each.step)) !== line).forEach(each => paint(keyOf(each.step), tone));
    list(id, tone, found);
  }
  reveal(lineById(line));
}

// On a narrow screen the panel lies over the bottom of the source.
function reveal(line) {
  line.closest("details")?.setAttribute("open", "");
  const panel = document.querySelector("aside").getBoundingClientRect();
  const floor = panel.left > 0 ? innerHeight : innerHeight - panel.height;
  const { top, bottom } = line.getBoundingClientRect();
  if (top < 100 || bottom > floor - 20) scrollBy(0, top - (floor + 80) / 2);
}

// The selection is in the URL, so the browser's history is the trail. Its state is how long that is.
function select(step) {
  if (step !== selected) history.pushState(history.state + 1, "", step === null ? "#none" : `#step${step}`);
  show(step);
}

function showWhatTheUrlSays() {
  const step = +location.hash.match(/^#step(\d+)$/)?.[1];
  show(step in steps && siteOf(step) ? finished[step] : location.hash === "#none" ? null : (values[0]?.step ?? null));
}

// The execution of an expression that is nearest in the run to the selection, and so most often in the same lap.
function selectExpression(key) {
  const now = selected ?? steps.length;
  const all = sitesOf[key].flatMap(site => laps[site]);
  const distance = step => Math.abs(step - now) + (texts[steps[step][1]] ? 0 : 2);
  if (all.length) select(all.reduce((best, step) => (distance(step) <= distance(best) ? step : best)));
}

// The widest expression of the next or previous line that has any.
function neighbouringLine(direction) {
  const here = keyOf(selected);
  let key = here;
  while (key in expressions && lineId(key) === lineId(here)) key += direction;
  if (!(key in expressions)) return here;
  const width = each => expressions[each][3] - expressions[each][2];
  let widest = key;
  for (; key in expressions && lineId(key) === lineId(widest); key += direction) {
    if (width(key) > width(widest)) widest = key;
  }
  return widest;
}

function stepLap(direction) {
  const all = laps[steps[selected][0]];
  select(all[all.indexOf(selected) + direction] ?? selected);
}

function focusNext(selector, direction = 1) {
  const entries = [...document.querySelectorAll(`${selector} .entry`)].filter(each => each.checkVisibility());
  entries.at((entries.indexOf(document.activeElement) + direction) % entries.length)?.focus();
}

const WITH_SELECTION = {
  j: () => selectExpression(neighbouringLine(1)),
  k: () => selectExpression(neighbouringLine(-1)),
  l: () => selectExpression(Math.min(keyOf(selected) + 1, expressions.length - 1)),
  h: () => selectExpression(Math.max(keyOf(selected) - 1, 0)),
  n: () => stepLap(1),
  p: () => stepLap(-1),
  c: () => focusNext("#causes"),
  e: () => focusNext("#effects"),
};
const ALWAYS = {
  v: () => focusNext("#values"),
  r: () => focusNext("#rare"),
  b: () => history.state && history.back(),
  f: () => history.forward(),
  Escape: () => select(null),
};
const ARROWS = { ArrowDown: 1, ArrowUp: -1 };

document.addEventListener("keydown", event => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // The arrows never select. They move among the entries once one has the focus, and otherwise scroll.
  if (key in ARROWS && target.matches(".entry")) focusNext("aside", ARROWS[key]);
  else if (key in ALWAYS) ALWAYS[key]();
  else if (!(key in WITH_SELECTION)) return;
  else if (selected !== null) WITH_SELECTION[key]();
  else select(values[0]?.step ?? null);
  event.preventDefault();
});

document.addEventListener("click", event => {
  const { step, key } = event.target.closest("[data-step], [data-key]")?.dataset ?? {};
  const file = event.target.closest("nav a");
  if (step) select(+step);
  else if (key >= 0) selectExpression(+key);
  else if (file) {
    event.preventDefault();
    byId(file.hash.slice(1)).scrollIntoView();
  }
});
byId("back").onclick = ALWAYS.b;
byId("forward").onclick = ALWAYS.f;
byId("earlier").onclick = WITH_SELECTION.p;
byId("later").onclick = WITH_SELECTION.n;

const values = [...roots.filter(siteOf).map(step => ({ step: finished[step] })), ...beyond(roots.filter(step => !siteOf(step)), sources)];
list("values", "start", values.map(({ step }) => ({ step, role: "" })));
list("rare", "warn", rare.map(step => ({ step: finished[step], role: "" })));
byId("rare").parentElement.hidden = !rare.length;
history.scrollRestoration = "manual";
addEventListener("popstate", showWhatTheUrlSays);
showWhatTheUrlSays();
