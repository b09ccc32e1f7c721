// The differences between two runs.

const partList = (change, most) => shortList(change.parts.map((part) => part.text), most);
const changeList = (changes) => element("div", "changes", changes.map((change) => element("div", "", element("p", "", element("b", "", change.text)), partList(change, 2))));

function diffPage(diff) {
  const { old: before, new: after } = diff.internal_launches;
  const tone = (change) => (typeof change.old !== "number" || typeof change.new !== "number" || change.old === change.new ? "note" : change.new > change.old ? "warning" : "good");
  const outliers = (groups, which) => groups.map((group) => card("warning", `Only in the ${which} run, ${group.members} stood out`, changeList(group.changes)));
  const differs = diff.changes.length + diff.new_outliers.length + diff.old_outliers.length > 0;
  document.title = "ctxtrace diff";
  return [
    element("h1", "", "What changed in CUDA's start-up"),
    element("p", "soft", `${diff.old} → ${diff.new}`),
    element("div", "tiles wide", tile(`${known(before)} → ${known(after)}`, "internal launches"),
      (diff.processes.old !== 1 || diff.processes.new !== 1) && tile(`${known(diff.processes.old)} → ${known(diff.processes.new)}`, "processes"),
      diff.times.map(({ phase, ns }) => tile(`${duration(ns.old / 1e6)} → ${duration(ns.new / 1e6)}`, `${phase}, one run each`))),
    diff.not_comparable.map((text) => card("error", `Not comparable: ${text}`)),
    diff.unknown.length > 0 && card("note", "Cannot be told", shortList(diff.unknown, 5)),
    !differs && (diff.unknown.length + diff.not_comparable.length > 0 ? card("note", "No differences in what is known.") : card("good", "No differences.")),
    diff.changes.map((change) => card(tone(change), change.text, partList(change, 5))),
    outliers(diff.new_outliers, "new"),
    outliers(diff.old_outliers, "old"),
  ];
}
