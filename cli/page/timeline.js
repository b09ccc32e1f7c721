// The start-up timeline: click a span for its stack, drag to zoom.

const CATEGORIES = {
  library: ["dlopen", "#8494a7"], constructor: ["constructors", "#5f7f9e"], init: ["cuInit", "#8660c4"],
  context: ["contexts", "#3577c9"], module: ["modules", "#1d9488"], jit: ["compilers", "#c97a12"],
  launch: ["launches", "#3c9a4a"], internal: ["internal launches", "#d6408b"], call: ["other calls", "#8a8f98"],
  failure: ["failures", "#d63a36"],
};
const GUTTER = 128, AXIS = 22, ROW = 22;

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

function timeline(process) {
  const spans = process.spans;
  const { tops, height } = layOut(spans);
  const whole = [0, spans.reduce((end, span) => Math.max(end, span.start + span.ns), 1) * 1.01];
  const canvas = element("canvas", "timeline");
  const picked = element("div", "picked", element("span", "soft", "Click a span for its stack. Drag to zoom; double-click to reset."));
  let [from, to] = whole;
  const xOf = (time) => GUTTER + ((time - from) / (to - from)) * (canvas.clientWidth - GUTTER);
  const timeAt = (x) => from + ((x - GUTTER) / (canvas.clientWidth - GUTTER)) * (to - from);
  const box = (span) => {
    const left = Math.max(xOf(span.start), GUTTER);
    return { left, width: Math.max(xOf(span.start + span.ns) - left, 2), top: tops.get(span.lane) + span.depth * ROW };
  };
  const visible = () => spans.filter((span) => span.start <= to && span.start + span.ns >= from);

  const repaint = paintedCanvas(canvas, height, (context, width, colours) => {
    for (const tick of ticks(from / 1e6, to / 1e6)) {
      context.fillStyle = colours.rule;
      context.fillRect(xOf(tick * 1e6), 4, 1, height);
      context.fillStyle = colours.soft;
      context.fillText(tickLabel(tick), xOf(tick * 1e6) + 4, 10);
    }
    for (const [lane, top] of tops) {
      context.fillStyle = colours.rule;
      context.fillRect(0, top - 3, width, 1);
      context.fillStyle = colours.soft;
      context.fillText(lane, 0, top + ROW / 2, GUTTER - 8);
    }
    for (const span of visible()) {
      const { left, width: spanWidth, top } = box(span);
      paintSpan(context, span, left, spanWidth, top);
    }
  });

  function pick(x, y) {
    const distance = ({ left, width, top }) => (y < top || y > top + ROW ? Infinity : Math.max(left - x, x - left - width, 0));
    const [span] = visible().filter((each) => distance(box(each)) < 5).sort((a, b) => distance(box(a)) - distance(box(b)));
    if (!span) return;
    const when = `${span.ns ? `${duration(span.ns / 1e6)}, ` : ""}at ${tickLabel(Math.round(span.start / 1e3) / 1e3)}`;
    picked.replaceChildren(element("div", "", element("b", "", span.name), ` ${when}`,
      span.detail && element("p", "code", span.detail), stackList(span.stack)));
  }

  let pressedAt = 0;
  canvas.onmousedown = (event) => { pressedAt = event.offsetX; };
  canvas.onmouseup = (event) => {
    if (Math.abs(event.offsetX - pressedAt) < 5) return pick(event.offsetX, event.offsetY);
    [from, to] = [pressedAt, event.offsetX].map((x) => timeAt(Math.max(x, GUTTER))).sort((a, b) => a - b);
    to = Math.max(to, from + 100);
    repaint();
  };
  canvas.ondblclick = () => { [from, to] = whole; repaint(); };

  const used = Object.entries(CATEGORIES).filter(([key]) => spans.some((span) => span.category === key));
  return section("Timeline", canvas, legend(used.map(([, entry]) => entry)), picked,
    process.spans_left_out > 0 && element("p", "soft", `${process.spans_left_out} spans are left out; the Perfetto export has them all.`));
}
