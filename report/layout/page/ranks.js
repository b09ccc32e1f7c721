// A picture of a job, with a column for each rank.

const PHASE_COLOURS = ["#b4bdc8", "#5f7f9e", "#8660c4", "#3577c9", "#1d9488", "#4b5563"];
const [LABEL, HOST, MARK, FIRST_PHASE] = [0, 1, 2, 3];
const MARK_COLOURS = [null, "warning", "error"];

// Constructors run before CUDA too, so they are drawn as a part of that phase.
function stackedPhases(row) {
  const [before, constructors, ...rest] = row.slice(FIRST_PHASE).map((ms) => ms ?? 0);
  return [Math.max(before - constructors, 0), constructors, ...rest];
}

function rankPicture(job) {
  const HEIGHT = 230, LEFT = 64, BOTTOM = 30;
  const total = (row) => stackedPhases(row).reduce((a, b) => a + b, 0);
  const tallest = job.rows.reduce((most, row) => Math.max(most, total(row)), 0.001);
  const canvas = element("canvas", "ranks");
  const picked = element("p", "picked soft", "Point at a column for its figures. A column of several ranks shows a marked one, else the slowest.");
  const outranks = (row, other) => (row[MARK] - other[MARK] || total(row) - total(other)) > 0;
  let columns = [];

  paintedCanvas(canvas, HEIGHT, (context, width, colours) => {
    const count = Math.max(Math.min(job.rows.length, Math.floor((width - LEFT) / 2)), 1);
    const step = (width - LEFT) / count;
    const yOf = (ms) => HEIGHT - BOTTOM - (ms / tallest) * (HEIGHT - BOTTOM - 8);
    columns = [];
    job.rows.forEach((row, i) => {
      const column = Math.floor((i * count) / job.rows.length);
      if (!columns[column] || outranks(row, columns[column])) columns[column] = row;
    });
    for (const tick of ticks(0, tallest, 6)) {
      context.fillStyle = colours.rule;
      context.fillRect(LEFT, yOf(tick), width, 1);
      context.fillStyle = colours.soft;
      context.fillText(tickLabel(tick), 0, yOf(tick));
    }
    columns.forEach((row, column) => {
      const left = Math.round(LEFT + column * step), right = Math.round(LEFT + (column + (step > 6 ? 0.85 : 1)) * step);
      let sum = 0;
      stackedPhases(row).forEach((ms, phase) => {
        context.fillStyle = PHASE_COLOURS[phase];
        context.fillRect(left, yOf(sum + ms), right - left, yOf(sum) - yOf(sum + ms));
        sum += ms;
      });
      context.fillStyle = colours[MARK_COLOURS[row[MARK]]];
      if (row[MARK]) context.fillRect(Math.min(left, width - 6), HEIGHT - BOTTOM + 3, Math.max(right - left, 6), 6);
      context.fillStyle = colours.soft;
      const first = job.rows[Math.ceil((column * job.rows.length) / count)];
      if (column % Math.ceil(100 / step) === 0 && left < width - 70) context.fillText(first[LABEL], left, HEIGHT - 8);
    });
  });
  canvas.onmousemove = (event) => {
    const row = columns[Math.floor(((event.offsetX - LEFT) / (canvas.clientWidth - LEFT)) * columns.length)];
    if (row) picked.textContent = `${row[LABEL]} on ${row[HOST]}: ${job.phases.map((phase, i) => `${phase} ${duration(row[FIRST_PHASE + i])}`).join(", ")}`;
  };
  const entries = job.phases.map((phase, i) => [phase, PHASE_COLOURS[i]]);
  job.marks.forEach((text, mark) => {
    if (text && job.rows.some((row) => row[MARK] === mark)) entries.push([text, `var(--${MARK_COLOURS[mark]})`]);
  });
  return [canvas, legend(entries), picked];
}
