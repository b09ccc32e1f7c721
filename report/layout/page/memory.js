// GPU memory over time, as a band for each owner. A point is a time, and each owner's MiB from then on.
const BAND_COLOURS = ["#3577c9", "#1d9488", "#8660c4", "#d08a2e", "#c45a7b", "#5f7f9e", "#7a9a3a", "#b4bdc8"];

const mebibytes = (mib) => (mib < 1024 ? `${rounded(mib)} MiB` : `${rounded(mib / 1024)} GiB`);

function memoryPicture({ owners, points, end }) {
  const HEIGHT = 200, LEFT = 64, BOTTOM = 22;
  const total = (point) => point.slice(1).reduce((a, b) => a + b, 0);
  const tallest = Math.max(...points.map(total), 1);
  const last = Math.max(end, points.at(-1)[0], 0.001);
  const canvas = element("canvas", "memory");
  const picked = element("p", "picked soft", "Point at a moment for its figures.");
  paintedCanvas(canvas, HEIGHT, (context, width, colours) => {
    const xOf = (ms) => LEFT + (ms / last) * (width - LEFT);
    const yOf = (mib) => HEIGHT - BOTTOM - (mib / tallest) * (HEIGHT - BOTTOM - 8);
    const unit = tallest < 2048 ? 1 : 1024;
    for (const tick of ticks(0, tallest / unit, 5)) {
      context.fillStyle = colours.rule;
      context.fillRect(LEFT, yOf(tick * unit), width, 1);
      context.fillStyle = colours.soft;
      context.fillText(`${tick} ${unit === 1 ? "MiB" : "GiB"}`, 0, yOf(tick * unit));
    }
    for (const tick of ticks(0, last, Math.max((width - LEFT) / 100, 1))) {
      if (xOf(tick) < width - 40) context.fillText(tickLabel(tick), xOf(tick), HEIGHT - 8);
    }
    points.forEach((point, i) => {
      const left = Math.floor(xOf(point[0])), right = Math.floor(xOf(points[i + 1]?.[0] ?? last));
      let sum = 0;
      point.slice(1).forEach((mib, owner) => {
        context.fillStyle = BAND_COLOURS[owner];
        context.fillRect(left, yOf(sum + mib), Math.max(right - left, 1), yOf(sum) - yOf(sum + mib));
        sum += mib;
      });
    });
  });
  canvas.onmousemove = (event) => {
    const ms = ((event.offsetX - LEFT) / (canvas.clientWidth - LEFT)) * last;
    const point = points.findLast((candidate) => candidate[0] <= ms);
    const held = point ? owners.flatMap((owner, i) => (point[i + 1] ? [`${mebibytes(point[i + 1])} ${owner}`] : [])) : [];
    if (ms >= 0) picked.textContent = `After ${duration(ms)}: ${held.join(", ") || "nothing"}`;
  };
  return [canvas, legend(owners.map((owner, i) => [owner, BAND_COLOURS[i]])), picked];
}
