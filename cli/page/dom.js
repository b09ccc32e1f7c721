"use strict";
// Small building blocks. Text only ever becomes a text node, so a name from a trace stays text.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const section = (title, ...children) => element("section", "", element("h2", "", title), children);
const folded = (title, ...children) => element("details", "", element("summary", "", title), children);
const tile = (value, label) => element("div", "tile", element("b", "", known(value)), label);
const fileName = (path) => path && path.slice(path.lastIndexOf("/") + 1);
const known = (value, show = String) => (value === null || value === undefined ? "unknown" : show(value));
const sumOf = (values) => (values.includes(null) ? null : values.reduce((a, b) => a + b, 0));
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
const prose = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? element("code", "", piece) : piece));
const rounded = (value) => String(value < 10 ? Number(value.toPrecision(2)) : Math.round(value));
const size = (mib) => known(mib, () => (mib >= 1024 ? `${rounded(mib / 1024)} GiB` : `${rounded(mib)} MiB`));
const amount = (bytes) => known(bytes, () => (bytes < 1024 ? `${bytes} bytes` : bytes < 2 ** 20 ? `${rounded(bytes / 1024)} KiB` : size(bytes / 2 ** 20)));

function duration(ms) {
  return known(ms, () =>
    ms < 0.1 ? `${rounded(ms * 1000)} µs` : ms < 1000 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`);
}

// The first few items, and the rest behind a click.
function shortList(texts, most) {
  const list = (some) => element("ul", "", some.map((text) => element("li", "", prose(text))));
  if (texts.length <= most + 1) return texts.length > 0 && list(texts);
  return [list(texts.slice(0, most)), element("details", "more", element("summary", "", `${texts.length - most} more`), list(texts.slice(most)))];
}

// A heading that starts with # marks a column of numbers. A null cell reads "unknown".
function table(headings, rows) {
  const MOST_ROWS = 500;
  const row = (tag, cells) =>
    element("tr", "", cells.map((cell, i) => element(tag, headings[i][0] === "#" ? "number" : "", cell ?? "unknown")));
  return [
    element("table", "", row("th", headings.map((heading) => heading.replace("#", ""))),
      rows.slice(0, MOST_ROWS).map((cells) => row("td", cells))),
    rows.length > MOST_ROWS && element("p", "soft", `and ${rows.length - MOST_ROWS} more: use --json`),
  ];
}

function stackList(frames) {
  return frames?.length > 0 && element("ol", "stack", frames.map((frame) => element("li", "", frame.text)));
}

function card(severity, title, ...children) {
  return element("section", `finding ${severity}`, element("h2", "", title), children);
}

function findingCard(finding) {
  return card(finding.severity, finding.members ? `${finding.id} (${finding.members})` : finding.id,
    element("p", "", prose(finding.message)), stackList(finding.stack),
    finding.fix && element("p", "", element("b", "", "Fix: "), prose(finding.fix)));
}

function legend(entries) {
  return element("div", "legend", entries.map(([label, colour]) => {
    const swatch = element("i", "");
    swatch.style.background = colour;
    return element("span", "", swatch, label);
  }));
}

// Calls paint(context, width, colours) now and whenever the canvas is resized; returns a repaint.
function paintedCanvas(canvas, height, paint) {
  canvas.style.height = `${height}px`;
  const repaint = () => {
    const style = getComputedStyle(canvas);
    const context = canvas.getContext("2d");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    const colours = ["ink", "soft", "rule", "warning", "error"].map((name) => [name, style.getPropertyValue(`--${name}`)]);
    paint(context, canvas.clientWidth, Object.fromEntries(colours));
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  new ResizeObserver(repaint).observe(canvas);
  return repaint;
}

// Round values between two bounds, for an axis.
function ticks(from, to, most) {
  const power = 10 ** Math.floor(Math.log10((to - from) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (to - from) / (power * factor) <= most);
  const values = [];
  for (let i = Math.ceil(from / step); i * step <= to && values.length < 20; i++) values.push(i * step);
  return values;
}

const tickLabel = (ms) => (ms >= 1000 ? `${Number((ms / 1000).toPrecision(9))} s` : `${Number(ms.toPrecision(9))} ms`);

function drawPage() {
  const data = JSON.parse(document.getElementById("data").textContent);
  document.getElementById("page").replaceChildren(element("div", "", data.diff ? diffPage(data.diff) : reportPage(data),
    element("footer", "soft", `ctxtrace ${data.version} · Everything is observed unless it is marked as inferred.`)));
}
