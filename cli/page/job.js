// A job: its groups, and a picture with a column for each rank.

const PHASE_COLOURS = ["#b4bdc8", "#5f7f9e", "#8660c4", "#3577c9", "#1d9488", "#c97a12"];
const [RANK, PID, HOST, FIRST_PHASE] = [0, 1, 2, 3];

// Constructors run before CUDA too, so they are drawn as a part of that phase.
function stackedPhases(row) {
  const [before, constructors, ...rest] = row.slice(FIRST_PHASE).map((ms) => ms ?? 0);
  return [Math.max(before - constructors, 0), constructors, ...rest];
}

function rankPicture(job) {
  const HEIGHT = 220, LEFT = 64, BOTTOM = 20;
  const total = (row) => stackedPhases(row).reduce((a, b) => a + b, 0);
  const tallest = job.rows.reduce((most, row) => Math.max(most, total(row)), 0.001);
  const label = (row) => (row[RANK] === null ? `pid ${row[PID]}` : `rank ${row[RANK]}`);
  const canvas = element("canvas", "ranks");
  const picked = element("p", "picked soft", "Point at a column for its figures. Where ranks share a column, the slowest is drawn.");
  let columns = [];

  paintedCanvas(canvas, HEIGHT, (context, width, colours) => {
    const count = Math.max(Math.min(job.rows.length, Math.floor((width - LEFT) / 2)), 1);
    const step = (width - LEFT) / count;
    const yOf = (ms) => HEIGHT - BOTTOM - (ms / tallest) * (HEIGHT - BOTTOM - 8);
    columns = [];
    job.rows.forEach((row, i) => {
      const column = Math.floor((i * count) / job.rows.length);
      if (!columns[column] || total(row) > total(columns[column])) columns[column] = row;
    });
    for (const tick of ticks(0, tallest)) {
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
      context.fillStyle = colours.soft;
      if (column % Math.ceil(90 / step) === 0) context.fillText(label(row), left, HEIGHT - 8);
    });
  });
  canvas.onmousemove = (event) => {
    const row = columns[Math.floor(((event.offsetX - LEFT) / (canvas.clientWidth - LEFT)) * columns.length)];
    if (row) picked.textContent = `${label(row)} on ${row[HOST]}: ${job.phases.map((phase, i) => `${phase.name} ${duration(row[FIRST_PHASE + i])}`).join(", ")}`;
  };
  return section("Start-up by rank and phase", canvas, legend(job.phases.map((phase, i) => [phase.name, PHASE_COLOURS[i]])), picked);
}

function jobView(job) {
  return [
    job.groups.slice(0, 8).map((group, i) => card(i ? "warning" : "good", `${group.members.text}: ${group.summary}`, changeList(group.changes))),
    job.missing && card("error", `${job.missing}: no trace`),
    job.troubles.map((trouble) => card("error", `${trouble.members.text}: ${trouble.text}`)),
    job.findings.map(findingCard),
    rankPicture(job),
    section("Phases", table(["phase", "#min", "#median", "#max", "slowest"],
      job.phases.filter((phase) => phase.slowest).map((phase) => [phase.name, ...[phase.min_ms, phase.median_ms, phase.max_ms].map(duration), phase.slowest]))),
    folded(`GPUs (${job.gpus.length})`, table(["host", "GPU", "#contexts", "#memory", "held by"],
      job.gpus.map((gpu) => [gpu.host, known(gpu.uuid, (uuid) => `GPU-${uuid.slice(0, 8)}`), gpu.contexts, size(gpu.memory_mib), gpu.members.text]))),
  ];
}
