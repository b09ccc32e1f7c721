// The differences between two runs.

const partList = (change) => element("ul", "", change.parts.slice(0, 200).map((part) => element("li", "", part.text)));
const changeList = (changes) => changes.map((change) => [element("p", "", change.text), partList(change)]);

function diffPage(diff) {
  const { old: before, new: after } = diff.internal_launches;
  const tone = (change) => (typeof change.old !== "number" || typeof change.new !== "number" || change.old === change.new ? "note" : change.new > change.old ? "warning" : "good");
  const outliers = (groups, which) => groups.map((group) => card("warning", `Only in the ${which} run, ${group.members} stood out`, changeList(group.changes)));
  const differs = diff.changes.length + diff.new_outliers.length + diff.old_outliers.length > 0;
  document.title = "ctxtrace diff";
  return [
    element("h1", "", "What changed in CUDA's start-up"),
    element("p", "soft", `${diff.old} → ${diff.new}`),
    element("div", "tiles", tile(`${known(before)} → ${known(after)}`, "internal launches"),
      tile(`${known(diff.processes.old)} → ${known(diff.processes.new)}`, "processes"),
      diff.times.map(({ phase, ns }) => tile(`${duration(ns.old / 1e6)} → ${duration(ns.new / 1e6)}`, `${phase}, one run each`))),
    diff.not_comparable.map((text) => card("error", `Not comparable: ${text}`)),
    !differs && card("good", "No differences."),
    diff.changes.map((change) => card(tone(change), change.text, partList(change))),
    outliers(diff.new_outliers, "new"),
    outliers(diff.old_outliers, "old"),
  ];
}
