// A job: its groups, and a picture with a column for each rank.

const PHASE_COLOURS = ["#b4bdc8", "#5f7f9e", "#8660c4", "#3577c9", "#1d9488", "#4b5563"];
const [RANK, PID, HOST, DIFFERS, FIRST_PHASE] = [0, 1, 2, 3, 4];

// Constructors run before CUDA too, so they are drawn as a part of that phase.
function stackedPhases(row) {
  const [before, constructors, ...rest] = row.slice(FIRST_PHASE).map((ms) => ms ?? 0);
  return [Math.max(before - constructors, 0), constructors, ...rest];
}

// A phase that most ranks have a time for, and this one has not.
function gapFinder(job) {
  const usual = job.phases.map((_, i) => job.rows.filter((row) => row[FIRST_PHASE + i] !== null).length * 2 > job.rows.length);
  return (row) => usual.some((isUsual, i) => isUsual && row[FIRST_PHASE + i] === null);
}

function rankPicture(job) {
  const HEIGHT = 230, LEFT = 64, BOTTOM = 30;
  const hasGap = gapFinder(job);
  const total = (row) => stackedPhases(row).reduce((a, b) => a + b, 0);
  const tallest = job.rows.reduce((most, row) => Math.max(most, total(row)), 0.001);
  const label = (row) => (row[RANK] === null ? `pid ${row[PID]}` : `rank ${row[RANK]}`);
  const canvas = element("canvas", "ranks");
  const picked = element("p", "picked soft", "Point at a column for its figures. A column of several ranks shows a marked one, else the slowest.");
  const concern = (row) => (hasGap(row) ? 2 : Number(row[DIFFERS]));
  const outranks = (row, other) => (concern(row) - concern(other) || total(row) - total(other)) > 0;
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
      context.fillStyle = hasGap(row) ? colours.error : colours.warning;
      if (concern(row)) context.fillRect(Math.min(left, width - 6), HEIGHT - BOTTOM + 3, Math.max(right - left, 6), 6);
      context.fillStyle = colours.soft;
      const first = job.rows[Math.ceil((column * job.rows.length) / count)];
      if (column % Math.ceil(100 / step) === 0 && left < width - 70) context.fillText(label(first), left, HEIGHT - 8);
    });
  });
  canvas.onmousemove = (event) => {
    const row = columns[Math.floor(((event.offsetX - LEFT) / (canvas.clientWidth - LEFT)) * columns.length)];
    if (row) picked.textContent = `${label(row)} on ${row[HOST]}: ${job.phases.map((phase, i) => `${phase.name} ${duration(row[FIRST_PHASE + i])}`).join(", ")}`;
  };
  const entries = job.phases.map((phase, i) => [phase.name, PHASE_COLOURS[i]]);
  if (job.rows.some((row) => row[DIFFERS])) entries.push(["below: differs from the rest", "var(--warning)"]);
  if (job.rows.some(hasGap)) entries.push(["below: a time is unknown", "var(--error)"]);
  return section("Start-up by rank and phase", canvas, legend(entries), picked);
}

function jobView(job) {
  const MOST_GROUPS = 4;
  const groups = job.groups.map((group, i) => card(i ? "warning" : "note", `${group.members.text}: ${group.summary}`, changeList(group.changes)));
  return [
    groups.slice(0, MOST_GROUPS),
    groups.length > MOST_GROUPS && folded(`Other groups (${groups.length - MOST_GROUPS})`, groups.slice(MOST_GROUPS)),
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
