"use strict";

// Lines come in chunks, each inside <noscript>, which a browser that runs scripts reads as mere text. A chunk is built
// when it is needed or when there is time, so that a long page opens as fast as a short one.
const BUILT_AT_ONCE = 8;
const chunks = [...document.querySelectorAll(".chunk")];
const chunkOfLine = new Map();

function build(chunk) {
  if (chunk.firstChild.localName === "noscript") chunk.innerHTML = chunk.firstChild.textContent;
}

function lineById(id) {
  build(chunkOfLine.get(id));
  return document.getElementById(id);
}

function buildWhenIdle(index) {
  (window.requestIdleCallback ?? setTimeout)(() => {
    if (index < chunks.length) {
      build(chunks[index]);
      buildWhenIdle(index + 1);
    }
  });
}

const watcher = new IntersectionObserver(changes => changes.forEach(each => each.isIntersecting && build(each.target)));
for (const chunk of chunks) {
  const [file, first, last] = chunk.dataset.lines.split(" ").map(Number);
  for (let line = first; line <= last; line++) chunkOfLine.set(`L${file}-${line}`, chunk);
  watcher.observe(chunk);
}
chunks.slice(0, BUILT_AT_ONCE).forEach(build);
addEventListener("load", () => setTimeout(buildWhenIdle, 500, BUILT_AT_ONCE));
