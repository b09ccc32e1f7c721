// The report on one process, and the page around it.

function ledger(title, rows, unit, show) {
  if (!rows) return null;
  const total = sumOf(rows.map((row) => row[unit]));
  const isSmall = (row) => row[unit] !== null && row[unit] < total / 100 && !row.remainder;
  const small = rows.filter(isSmall).reduce((sum, row) => sum + row[unit], 0);
  const shown = [...rows.filter((row) => !isSmall(row)), ...(small ? [{ label: "smaller items", [unit]: small, remainder: true }] : [])];
  return section(`${title}: ${show(total)}`, element("table", "ledger", shown.map((row) => {
    const bar = element("div", row.remainder ? "bar remainder" : "bar");
    bar.style.width = `${total ? (100 * row[unit]) / total : 0}%`;
    return element("tr", "", element("td", "", row.label, row.inferred && element("span", "soft", " (inferred)")),
      element("td", "share", bar), element("td", "number", show(row[unit])));
  })));
}

const geometry = (launch) => (launch.grid ? `<<<(${launch.grid}),(${launch.block})>>>` : "");

function causeOf(launch) {
  if (!launch.variable) return launch.cause ? `the program's own ${launch.cause} (inferred)` : "unexplained";
  const place = launch.header ? `, declared at ${fileName(launch.header)}:${launch.line}` : "";
  return `zero-fill of \`${launch.variable}\` (${amount(launch.bytes)})${place} (inferred)`;
}

function internalLaunches(process) {
  const groups = new Map();
  for (const launch of process.internal_launches) {
    const cells = [launch.name ? launch.name + geometry(launch) : "unnamed", launch.during, causeOf(launch)];
    const key = cells.join("\n");
    groups.set(key, [(groups.get(key)?.[0] ?? 0) + 1, ...cells]);
  }
  const rows = [...groups.values()].sort((a, b) => b[0] - a[0]).map(([count, kernel, during, cause]) => [count, element("span", "code", kernel), during, prose(cause)]);
  return rows.length > 0 && section("Internal launches", table(["#count", "kernel", "during", "cause"], rows),
    process.internal_launches.every((launch) => !launch.name) && element("p", "soft", "For the kernels' names, run again with --names."));
}

// What lazy loading spared this run.
function unloadedNote({ modules_not_loaded: modules }) {
  const launches = sumOf(modules.map((module) => module.internal_launches));
  return modules.length > 0 && element("p", "soft", `${counted(modules.length, "module")} never loaded`,
    launches > 0 && `; EAGER loading would add ${counted(launches, "internal launch", "internal launches")} (inferred)`, ".");
}

// A process that hung or was killed: where it was.
function unfinishedCard(process) {
  return process.state !== "exited" && card("warning", `This process: ${process.state_text}`,
    shortList(process.open_calls.map((call) => `${call.call} had not returned in thread ${known(call.thread)}`), 5));
}

function listings(process) {
  const listing = (title, headings, rows) => rows.length > 0 && folded(`${title} (${rows.length})`, table(headings, rows));
  const gpuTime = (kernel) => (kernel.in_window.some((group) => group.gpu_ms !== null) ? kernel.in_window.reduce((sum, group) => sum + group.gpu_ms, 0) : null);
  return [
    listing("Contexts", ["GPU", "created by", "#at", "#took", "#memory", "#internal launches"],
      process.contexts.map((c) => [`${known(c.device)} ${c.gpu ?? ""}`, c.site ? `${c.api} in ${c.site.text}` : c.api, duration(c.at_ms), duration(c.ms), size(c.memory_mib), c.internal_launches])),
    listing("Headers", ["header", "#launches", "#if loaded", "#variables", "#kernels", "#constructors", "libraries", "evidence"],
      process.headers.map((h) => [h.name, h.internal_launches, h.launches_if_loaded, h.variables, h.kernels, h.constructors, h.libraries.join(", "), h.evidence])),
    listing("Application kernels", ["kernel", "#launched", "#failed", "#GPU time in the window"],
      process.kernels.map((k) => [element("span", "code", known(k.name).slice(0, 200)), k.launched, k.failed, duration(gpuTime(k))])),
    listing("Modules", ["module", "library", "#kernels", "#variables", "#launches"],
      (process.modules ?? []).map((m) => [known(m.name), known(fileName(m.library)), known(m.kernels), known(m.variables), m.internal_launches])),
    listing("Failed calls", ["call", "error", "where"], process.failed_calls.map((c) => [c.api, `${c.meaning} (${c.result})`, known(c.site?.text)])),
    listing("Host libraries", ["in load order", "loaded", "#constructors"],
      process.libraries.map((l) => [element("span", "code", l.path), known(l.how), l.constructor_order ? duration(l.constructor_ms) : ""])),
  ];
}

function headline(process) {
  const { launches, contexts, cuda_init: init } = process;
  const internal = launches.internal ?? (launches.internal_at_least ? `≥ ${launches.internal_at_least}` : "unknown");
  return [
    element("p", "lead", init ? [init.result > 0 ? "CUDA failed to start, called by " : "CUDA started by ", element("b", "", init.api), `${init.site ? ` in ${init.site.text}` : ""}, ${duration(init.at_ms)} after start`] : process.complete ? "This process never called cuInit." : "The trace holds no cuInit so far."),
    init && element("div", "tiles", tile(internal, "internal launches"), tile(launches.application, "application launches"), tile(duration(init.ms), "in cuInit"),
      contexts.length > 0 && [tile(duration(sumOf(contexts.map((c) => c.ms))), contexts.length > 1 ? `in ${contexts.length} contexts` : "in context creation"),
        tile(size(process.driver_memory && sumOf(process.driver_memory.map((row) => row.mib))), "driver's GPU memory")]),
    unloadedNote(process),
  ];
}

function processView(process, withFindings) {
  return element("div", "", headline(process), unfinishedCard(process), withFindings && process.findings.map(findingCard), internalLaunches(process), process.spans.length > 0 && timeline(process),
    element("div", "columns",
      element("div", "", ledger("Cold start", process.cold_start, "ms", duration), ledger("cuInit", process.cuda_init?.time, "ms", duration)),
      element("div", "", ledger("GPU memory", process.driver_memory, "mib", size),
        process.contexts.slice(0, 1).map((context) => ledger(`Context on GPU ${known(context.device)}`, context.time, "ms", duration)))),
    listings(process),
    element("div", "notes soft", element("p", "", element("code", "", process.command.join(" ")), `: ${process.state_text}.`),
      process.caveats.map((text) => element("p", "", prose(text)))));
}

function reportPage({ processes, job, untraced, skipped }) {
  const notes = [...untraced, ...skipped.map((text) => `Skipped ${text}`)];
  const gaps = notes.length > 0 && card("warning", "Not in this report", shortList(notes, 5));
  const [first] = processes;
  if (!first) return gaps;
  const program = fileName(first.command[0]) || "?";
  const facts = [job ? `${counted(job.rows.length, "process", "processes")} on ${counted(job.hosts, "host")}` : `${first.rank === null ? "" : `rank ${first.rank}, `}pid ${first.pid} on ${first.host}`,
    first.contexts[0]?.gpu, first.driver && `driver ${first.driver}`, first.module_loading && `module loading ${first.module_loading}`];
  document.title = `${program} · ctxtrace`;
  const title = [element("h1", "", `CUDA start-up of ${program}`), element("p", "soft", facts.filter(Boolean).join(" · ")), gaps];
  if (!job) return [title, processView(first, true)];

  const shown = element("div", "", processView(first, false));
  const chooser = element("select", "", processes.map((process) => element("option", "", process.label)));
  chooser.ariaLabel = "Process";
  chooser.onchange = () => shown.replaceChildren(processView(processes[chooser.selectedIndex], false));
  return [title, jobView(job), element("p", "chooser", element("b", "", "In detail: "), chooser,
    element("span", "soft", " the first of its group; --rank or --pid makes a page for any other")), shown];
}
