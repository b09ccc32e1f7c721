// The start-up timeline: click a span for its stack, drag to zoom.

const CATEGORIES = {
  library: ["libraries", "#8494a7"], constructor: ["constructors", "#5f7f9e"], init: ["cuInit", "#8660c4"],
  context: ["contexts", "#3577c9"], module: ["modules", "#1d9488"], jit: ["compilers", "#c97a12"],
  launch: ["launches", "#3c9a4a"], internal: ["internal launches", "#d6408b"], call: ["other calls", "#8a8f98"],
  failure: ["failures", "#d63a36"], import: ["imports", "#3577c9"], bytecode: ["Python bytecode", "#d6408b"],
  disk: ["disk", "#9a6a3f"], transfer: ["weights and copies", "#1d9488"], pin: ["pinning", "#7d8a2c"],
  compile: ["compilers", "#c97a12"], graph: ["CUDA graphs", "#3c9a4a"], cuda: ["CUDA", "#8660c4"],
  wait: ["waits", "#a9adb4"], code: ["code", "#5f7f9e"], unknown: ["unknown", "#55585e"],
};
const AXIS = 22, ROW = 22;

function layOut(spans) {
  const lanes = new Map();
  for (const span of spans) lanes.set(span.lane, Math.max(lanes.get(span.lane) ?? 0, span.depth + 1));
  let height = AXIS;
  const tops = new Map();
  for (const [lane, rows] of lanes) {
    tops.set(lane, height + 3);
    height += rows * ROW + 6;
  }
  return { tops, height };
}

function paintSpan(context, span, left, width, top) {
  context.fillStyle = CATEGORIES[span.category][1];
  context.fillRect(left, top + 1, width, ROW - 2);
  if (width < 30) return;
  context.save();
  context.beginPath();
  context.rect(left, top, width - 3, ROW);
  context.clip();
  context.fillStyle = "#fff";
  context.fillText(`${span.name} · ${duration(span.ns / 1e6)}`, left + 5, top + ROW / 2);
  context.restore();
}

// Spans too short and too close to tell apart get their number written beside them.
function paintCrowds(context, boxes, canvasWidth) {
  const rows = new Map();
  for (const box of boxes) {
    if (!rows.has(box.top)) rows.set(box.top, []);
    const crowds = rows.get(box.top), last = crowds.at(-1), thin = box.width < 4;
    if (thin && last?.thin && box.left <= last.right + 2) Object.assign(last, { right: box.left + box.width, count: last.count + 1 });
    else crowds.push({ left: box.left, right: box.left + box.width, count: 1, thin });
  }
  for (const [top, crowds] of rows) {
    crowds.forEach(({ right, count }, i) => {
      const room = (crowds[i + 1]?.left ?? canvasWidth) - right;
      if (count > 1 && context.measureText(`×${count}`).width + 5 < room) context.fillText(`×${count}`, right + 3, top + ROW / 2);
    });
  }
}

function spanDetails(span, stacks, flame) {
  const when = flame ? duration(span.ns / 1e6) : `${span.ns ? `${duration(span.ns / 1e6)}, ` : ""}at ${tickLabel(Math.round(span.start / 1e3) / 1e3)}`;
  return element("div", "", element("b", "", span.name), ` ${when}`, span.detail && element("p", "", prose(span.detail)), stackList(stacks[span.stack]));
}

// A flame graph is drawn the same way, but its spans stand in order of size.
function timeline({ spans, stacks, flame }) {
  const { tops, height } = layOut(spans);
  const gutter = flame ? 0 : Math.min(Math.max(128, ...[...tops.keys()].map((lane) => 7 * lane.length)), 240);
  const whole = [0, spans.reduce((end, span) => Math.max(end, span.start + span.ns), 1) * 1.04];
  const canvas = element("canvas", "timeline");
  let [from, to] = whole;
  let chosen = spans.find((span) => span.category === "failure") ?? spans.find((span) => span.category === "init");
  let drag = null;
  const picked = element("div", "picked", chosen && spanDetails(chosen, stacks, flame));
  const xOf = (time) => gutter + ((time - from) / (to - from)) * (canvas.clientWidth - gutter);
  const timeAt = (x) => from + ((x - gutter) / (canvas.clientWidth - gutter)) * (to - from);
  const box = (span) => {
    const left = Math.max(xOf(span.start), gutter);
    return { left, width: Math.max(xOf(span.start + span.ns) - left, 2), top: tops.get(span.lane) + span.depth * ROW };
  };
  const visible = () => spans.filter((span) => span.start <= to && span.start + span.ns >= from);

  const repaint = paintedCanvas(canvas, height, (context, width, colours) => {
    for (const tick of ticks(from / 1e6, to / 1e6, Math.max(width / 120, 2))) {
      context.fillStyle = colours.rule;
      context.fillRect(xOf(tick * 1e6), 4, 1, height);
      context.fillStyle = colours.soft;
      const left = xOf(tick * 1e6) + 4;
      if (left + context.measureText(tickLabel(tick)).width < width) context.fillText(tickLabel(tick), left, 10);
    }
    for (const [lane, top] of tops) {
      context.fillStyle = colours.rule;
      context.fillRect(0, top - 3, width, 1);
      context.fillStyle = colours.soft;
      context.fillText(lane, 0, top + ROW / 2, gutter - 8);
    }
    for (const span of visible()) {
      const { left, width: spanWidth, top } = box(span);
      paintSpan(context, span, left, spanWidth, top);
      context.strokeStyle = colours.ink;
      if (span === chosen) context.strokeRect(left - 0.5, top + 0.5, spanWidth + 1, ROW - 1);
    }
    context.fillStyle = colours.soft;
    paintCrowds(context, visible().map(box), width);
    context.fillStyle = "#3577c933";
    if (drag) context.fillRect(drag.start, 0, drag.end - drag.start, height);
  });

  function spanAt({ offsetX: x, offsetY: y }) {
    const distance = ({ left, width, top }) => (y < top || y > top + ROW ? Infinity : Math.max(left - x, x - left - width, 0));
    return visible().filter((span) => distance(box(span)) < 5).sort((a, b) => distance(box(a)) - distance(box(b)))[0];
  }

  function choose(span) {
    if (!span) return;
    chosen = span;
    picked.replaceChildren(spanDetails(span, stacks, flame));
    if (span.start > to || span.start + span.ns < from) [from, to] = whole;
    repaint();
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    drag = { start: event.offsetX, end: event.offsetX };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    canvas.title = spanAt(event)?.name ?? "";
    if (!drag) return;
    drag.end = event.offsetX;
    repaint();
  };
  canvas.onpointerup = (event) => {
    const start = drag?.start;
    drag = null;
    if (Math.abs(event.offsetX - start) < 5) {
      choose(spanAt(event));
    } else if (start !== undefined) {
      [from, to] = [start, event.offsetX].map((x) => timeAt(Math.max(x, gutter))).sort((a, b) => a - b);
      to = Math.max(to, from + 100);
    }
    repaint();
  };
  canvas.onpointercancel = () => { drag = null; repaint(); };
  canvas.tabIndex = 0;
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) choose(spans[spans.indexOf(chosen) + step]);
  };
  canvas.ondblclick = () => { [from, to] = whole; repaint(); };

  const used = Object.entries(CATEGORIES).filter(([key]) => spans.some((span) => span.category === key));
  const hint = element("p", "soft", "Click a span for its details, or step with ← →. Drag to zoom; double-click to reset.");
  return [hint, canvas, legend(used.map(([, entry]) => entry)), picked];
}
