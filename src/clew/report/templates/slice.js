"use strict";

// Expressions are in the order of the source, and go by their index. Each is [file, line, start, end].
const { expressions, data, control, roots } = JSON.parse(document.getElementById("graph").textContent);
const MOST_LISTED = 200;
const WIDEST = 160;

// Each of these gives the edges from an expression, with whether they are of control.
const causes = key => [...data[key].map(each => [each, false]), ...control[key].map(each => [each, true])];
const effects = key => (users[key] ?? []).map(each => [each, control[each].includes(key)]);
const users = [];
for (const kind of [data, control]) kind.forEach((some, key) => some.forEach(each => (users[each] ??= []).push(key)));

const byId = id => document.getElementById(id);
const lineId = key => `L${expressions[key][0]}-${expressions[key][1]}`;
const isInside = (inner, outer) =>
  lineId(inner) === lineId(outer) && expressions[inner][2] >= expressions[outer][2] && expressions[inner][3] <= expressions[outer][3];

let selected = null;
let painted = [];
const trail = [];

// Follow edges for as long as they stay on the line. Returns whether each expression that they leave it for is
// reached only through control.
function beyondLine(start, edges) {
  const reached = new Map([[start, false]]);
  const work = [start];
  for (const key of work) {
    for (const [next, byControl] of edges(key)) {
      const isControl = byControl || reached.get(key);
      if (!reached.has(next) || (reached.get(next) && !isControl)) {
        reached.set(next, isControl);
        if (lineId(next) === lineId(start)) work.push(next);
      }
    }
  }
  return [...reached].filter(([key]) => lineId(key) !== lineId(start)).sort((a, b) => a[1] - b[1] || b[0] - a[0]);
}

function paint(key, tone) {
  const line = lineById(lineId(key));
  const marks = [...line.querySelectorAll("mark")].filter(mark => mark.dataset.key >= 0 && isInside(+mark.dataset.key, key));
  for (const each of [line, ...marks]) {
    each.classList.add(tone);
    painted.push(each);
  }
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function entry(key, tone, role) {
  const [file, line, start, end] = expressions[key];
  const characters = [...lineById(lineId(key)).lastChild.textContent];
  const part = (from, to) => characters.slice(Math.max(from, 0), to).join("");
  const last = Math.min(end, start + WIDEST);
  const code = element("code", part(start - WIDEST, start).trimStart(), element("mark", part(start, last)), part(last, last + WIDEST));
  const place = `${byId(`F${file}`).querySelector(".path").textContent}:${line}`;
  const button = element("button", element("span", element("span", place), element("span", role)), code);
  button.className = `entry ${tone}`;
  button.dataset.key = key;
  return button;
}

function list(id, tone, found) {
  found.forEach(([key]) => paint(key, tone));
  const items = found.slice(0, MOST_LISTED).map(([key, isControl]) => entry(key, tone, isControl ? "control" : "data"));
  if (found.length > MOST_LISTED) items.push(`and ${found.length - MOST_LISTED} more, marked in the source`);
  byId(id).replaceChildren(...items.map(item => element("li", item)));
}

function show(key) {
  painted.forEach(each => each.classList.remove("selected", "cause", "effect"));
  painted = [];
  selected = key;
  byId("prompt").hidden = key !== null;
  byId("selection").hidden = key === null;
  if (key === null) return;
  paint(key, "selected");
  byId("selected").replaceChildren(entry(key, "selected", roots.includes(key) ? "the value" : ""));
  list("causes", "cause", beyondLine(key, causes));
  list("effects", "effect", beyondLine(key, effects));
}

function reveal() {
  const line = lineById(lineId(selected));
  const { top, bottom } = line.getBoundingClientRect();
  if (top < 100 || bottom > innerHeight - 40) line.scrollIntoView({ block: "center" });
}

function select(key) {
  if (selected !== null && selected !== key) trail.push(selected);
  show(key);
  reveal();
}

// The widest expression of the next or previous line that has any.
function neighbouringLine(step) {
  let key = selected;
  while (key in expressions && lineId(key) === lineId(selected)) key += step;
  if (!(key in expressions)) return selected;
  const width = each => expressions[each][3] - expressions[each][2];
  let widest = key;
  for (; key in expressions && lineId(key) === lineId(widest); key += step) {
    if (width(key) > width(widest)) widest = key;
  }
  return widest;
}

function focusNext(id) {
  const entries = [...byId(id).querySelectorAll(".entry")];
  entries[(entries.indexOf(document.activeElement) + 1) % entries.length]?.focus();
}

const KEYS = {
  j: () => select(neighbouringLine(1)),
  k: () => select(neighbouringLine(-1)),
  l: () => select(Math.min(selected + 1, expressions.length - 1)),
  h: () => select(Math.max(selected - 1, 0)),
  c: () => focusNext("causes"),
  e: () => focusNext("effects"),
  b: () => trail.length && (show(trail.pop()), reveal()),
  Escape: () => show(null),
};
const ARROWS = { ArrowDown: "j", ArrowUp: "k", ArrowRight: "l", ArrowLeft: "h" };

document.addEventListener("keydown", event => {
  // With nothing selected, the arrows scroll.
  const action = KEYS[(selected !== null && ARROWS[event.key]) || event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (selected !== null) action();
  else if (event.key !== "Escape") select(roots[0] ?? 0);
});

document.addEventListener("click", event => {
  const key = event.target.closest("[data-key]")?.dataset.key;
  if (key >= 0) select(+key);
});

if (roots.length) select(roots[0]);
