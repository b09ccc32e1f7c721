"use strict";
// Small building blocks. Text only ever becomes a text node, so a name from a trace stays text.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const prose = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? element("code", "", piece) : piece));
const rounded = (value) => String(value < 10 ? Number(value.toPrecision(2)) : Math.round(value));

// For times that are read off a picture.
function duration(ms) {
  if (ms === null) return "unknown";
  if (ms < 0.1) return `${rounded(ms * 1000)} µs`;
  return ms < 1000 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`;
}

function stackList(frames) {
  return frames?.length > 0 && element("ol", "stack", frames.map((frame) => element("li", "", frame)));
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
