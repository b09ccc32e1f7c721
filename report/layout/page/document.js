// Lays out the document that report/document.h describes. Its words and figures come ready.

const STYLES = ["", "bold", "soft", "warning", "error", "good"]; // as in enum style

function lineOf({ text, style }) {
  const node = element("p", `line ${STYLES[style]}`, prose(text.trimStart()));
  node.style.marginLeft = `${text.length - text.trimStart().length}ch`;
  return node;
}

function bar(share) {
  const node = element("div", "bar");
  node.style.width = `${Math.min(Math.max(100 * share, 0), 100)}%`;
  return element("td", "share", node);
}

function tableOf({ columns, rows }) {
  const cells = (tag, texts) => texts.map((text, i) => element(tag, columns[i].right ? "number" : "", prose(text)));
  const note = (text) => element("tr", "remark", Object.assign(element("td", "soft", prose(text)), { colSpan: columns.length }));
  return element("table", "", columns[0].title && element("tr", "", cells("th", columns.map((column) => column.title))),
    rows.map((row) => [element("tr", "", cells("td", row.cells), "share" in row && bar(row.share)), row.notes?.map(note)]));
}

const BLOCKS = {
  heading: ({ text }) => element("h2", "", prose(text)),
  line: lineOf,
  table: tableOf,
  stack: ({ frames }) => stackList(frames),
  finding: ({ title, text }) => [element("h2", "", title), element("p", "", prose(text))],
  tiles: ({ tiles }) => element("div", "tiles", tiles.map(([value, label]) => element("div", "tile", element("b", "", value), label))),
  timeline: (block) => timeline(block),
  memory: (block) => memoryPicture(block),
  ranks: (block) => rankPicture(block),
};

function paragraphOf({ blocks, tone, folded }) {
  const draw = (some) => some.map((block) => BLOCKS[block.type](block));
  if (blocks.length === 0) return null;
  if (folded) return element("details", "", element("summary", "", blocks[0].text), draw(blocks.slice(1)));
  if (blocks.some((block) => block.type === "tiles")) return draw(blocks);
  return element("section", tone ? `finding ${tone}` : "", draw(blocks));
}

function chooser(choices) {
  const shown = element("div", "", choices[0].document.map(paragraphOf));
  const select = element("select", "", choices.map((choice) => element("option", "", choice.label)));
  select.ariaLabel = "Process";
  select.onchange = () => shown.replaceChildren(element("div", "", choices[select.selectedIndex].document.map(paragraphOf)));
  return [element("p", "chooser", element("b", "", "In detail: "), select), shown];
}

function drawPage() {
  const data = JSON.parse(document.getElementById("data").textContent);
  document.title = `${data.title} · ctxtrace`;
  document.getElementById("page").replaceChildren(element("div", "", element("h1", "", data.title), data.document.map(paragraphOf),
    data.choices.length > 0 && chooser(data.choices), element("footer", "soft", data.footer)));
}
