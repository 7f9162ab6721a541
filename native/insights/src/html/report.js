// The report's tables, which follow the search and the span that the timeline shows.

const overlap = ([from, to], [start, end]) => Math.max(0, Math.min(to, end) - Math.max(from, start));
// Times are whole microseconds. Rounding a sum of them removes the error of adding fractions.
const rounded = (seconds) => Math.round(seconds * 1e6) / 1e6;

// Each item with its time in the span; with no span, all of them, cached ones too.
function within(span, items, spansOf) {
  if (!span) return items.map((item) => ({ item, seconds: item.seconds }));
  const rows = items.map((item) => ({ item, seconds: rounded(sum(spansOf(item), (own) => overlap(span, own))) }));
  return rows.filter((row) => row.seconds > 0);
}

const functionRows = (span) => within(span, data.functions, (fn) => fn.spans);
/** @param {ProfiledFunction} fn */
const functionNames = (fn) => [qualified(fn), data.nodes[fn.node].name];
const text = (title, value) => ({ title, value: (row) => value(row.item, row) });
const number = (title, format, value) => ({ ...text(title, value), format });

/**
 * A search finds a row by its text, and by the other `names` of its item.
 * @type {{ title: string, rows: (span: number[] | null) => any[], names: (item: any) => string[], columns: Column[],
 *   whole?: boolean, table?: Table, tab?: HTMLElement }[]}
 */
const views = [
  {
    title: "Statistics",
    rows: functionRows,
    names: functionNames,
    columns: [
      number("Time", time, (_, row) => row.seconds),
      number("Of call", percent, (fn, row) => (fn.seconds ? fn.share * (row.seconds / fn.seconds) : 0)),
      text("Function", (fn) => fn.name),
      text("Package", (fn) => fn.package),
      text("Source", (fn) => fn.source),
      text("Unit", (fn) => fn.unit),
      text("Tier", (fn) => fn.tier),
      number("Size", count, (fn) => fn.size),
      number("Inlined", count, (fn) => fn.inlined),
      text("Remark", (fn) => ["cached", "isolated", "copy"].filter((remark) => fn[remark]).join(", ")),
    ],
  },
  {
    title: "Inlinees",
    rows: (span) => functionRows(span).flatMap(({ item }) => item.inlinees.map((inlinee) => ({ item, inlinee }))),
    names: functionNames,
    columns: [
      number("Size", count, (_, row) => row.inlinee.size),
      number("Times", count, (_, row) => row.inlinee.count),
      text("Inlined", (_, row) => row.inlinee.name),
      text("Into", qualified),
      text("Source", (fn) => fn.source),
      text("Unit", (fn) => fn.unit),
      number("All inlined into it", count, (fn) => fn.inlined),
    ],
  },
  {
    title: "Nodes",
    rows: (span) => within(span, data.nodes, (node) => (node.start === null ? [] : [spanOf(node)])),
    names: membersOf,
    columns: [
      // A skipped node's time is only an estimate from an earlier build.
      number("Time", time, (node, row) => (node.state === "skipped" && node.start === null ? null : row.seconds)),
      number("Start", time, (node) => node.start),
      text("Node", (node) => node.name),
      text("State", (node) => node.state + (critical.has(node) ? ", critical path" : "")),
      number("Functions", percent, (node) => node.function_share),
      number("The rest", percent, (node) => (node.function_share === null ? null : 1 - node.function_share)),
      number("Memory", megabytes, (node) => node.memory || null),
      text("Why", (node) => node.reason ?? ""),
    ],
  },
];

// Clang's time traces are summed over the whole build, so these lists do not follow the timeline.
const traces = data.time_traces;
/** @param {Ranked[]} list */
const ranking = (title, heading, list) => ({
  title,
  whole: true,
  rows: () => list.map((item) => ({ item })),
  names: () => [],
  columns: [
    number("In all", time, (item) => item.seconds),
    number("Share", percent, (item) => item.seconds / traces.seconds),
    number("Compiles", count, (item) => item.compiles),
    number("Each", time, (item) => item.seconds / item.compiles),
    number("Own", time, (item) => item.own_seconds),
    text(heading, (item) => item.name),
  ],
});
const firstView = data.functions.length ? views[0] : views[2];
if (traces.compiles) {
  // They take the place of the two views of SSPUR's functions.
  views.splice(0, 2);
  views.push(ranking("Headers", "Header", traces.headers), ranking("Templates", "Template", traces.templates),
    ranking("Functions", "Function", traces.functions));
}

function foundRows(view, span, words) {
  const rows = view.rows(span);
  return words.length ? rows.filter((row) => mentions([...view.table.texts(row), ...view.names(row.item)], words)) : rows;
}

function refresh() {
  const [span, words] = [timeline.span(), searchWords()];
  byId("zoom").toggleAttribute("disabled", !timeline.selection);
  byId("selection").textContent = shown.whole
    ? `The table adds up ${counted(traces.compiles, "compile")}, which took ${time(traces.seconds)}.`
    : span
    ? `The table shows the time from ${span[0].toFixed(3)} s to ${span[1].toFixed(3)} s.`
    : "Drag across the timeline to select a span. A cached row has the time of the build that made it.";
  for (const view of views) {
    view.tab.ariaPressed = String(view === shown);
    view.tab.textContent = view.title + (words.length ? ` (${count(foundRows(view, span, words).length)})` : "");
  }
  shown.table.show(foundRows(shown, span, words), `${words.length ? noMatch() : "Nothing to show"}${span ? " in this span" : ""}.`);
}

function showView(view) {
  shown = view;
  byId("table").replaceChildren(view.table.element);
  refresh();
}

let shown;
for (const view of views) {
  view.table = new Table(view.columns);
  view.tab = Object.assign(element("button"), { onclick: () => showView(view) });
  byId("tabs").append(view.tab);
}
const timeline = new Timeline(document.querySelector("canvas"), refresh);
showTotals();
showFailures(timeline);
showCriticalPath(timeline);
showLegend();
searchBox.oninput = refresh;
byId("zoom").onclick = () => {
  timeline.zoom();
  // This button is now disabled, and would lose the keyboard's place.
  byId("reset").focus();
};
byId("reset").onclick = () => timeline.show(timeline.whole, null);
addEventListener("keydown", (event) => {
  // In a search box with text, the browser's Escape clears that text.
  if (event.key === "Escape" && !(event.target === searchBox && searchBox.value)) timeline.back();
});
showView(firstView);
// The table may have brought a scroll bar, and so narrowed the canvas.
timeline.draw();
