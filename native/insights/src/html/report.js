// The report's summary, and its tables, which follow the span selected on the timeline.

const overlap = ([from, to], [start, end]) => Math.max(0, Math.min(to, end) - Math.max(from, start));

// Each item with its time in the span; with no span, all of them, cached ones too.
function within(span, items, spansOf) {
  if (!span) return items.map((item) => ({ item, seconds: item.seconds }));
  const rows = items.map((item) => ({ item, seconds: sum(spansOf(item), (own) => overlap(span, own)) }));
  return rows.filter((row) => row.seconds > 0);
}

const functionRows = (span) => within(span, data.functions, (fn) => fn.spans);
const text = (title, value) => ({ title, value: (row) => value(row.item, row) });
const number = (title, format, value) => ({ ...text(title, value), format });
const timeColumn = number("Time", time, (_, row) => row.seconds);

/** @type {{ title: string, rows: (span: number[] | null) => object[], columns: object[], table?: Table, tab?: HTMLElement }[]} */
const views = [
  {
    title: "Statistics",
    rows: functionRows,
    columns: [
      timeColumn,
      number("Of its call", percent, (fn) => fn.share),
      text("Function", (fn) => fn.name),
      text("Package", (fn) => fn.package),
      text("Source", (fn) => fn.source),
      text("Unit", (fn) => fn.unit),
      number("Size", count, (fn) => fn.size),
      number("Inlined", count, (fn) => fn.inlined),
      text("Remark", (fn) => ["cached", "isolated", "copy"].filter((remark) => fn[remark]).join(", ")),
    ],
  },
  {
    title: "Inlinees",
    rows: (span) => functionRows(span).flatMap(({ item }) => item.inlinees.map((inlinee) => ({ item, inlinee }))),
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
    rows: (span) => within(span, data.nodes, (node) => (node.start === null ? [] : [[node.start, node.start + node.seconds]])),
    columns: [
      timeColumn,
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

function summarise() {
  const [ran, cached, saved] = ["ran", "cached", "cached_seconds"].map((field) => sum(data.kinds, (kind) => kind[field]));
  const line = (className, content) => byId("summary").append(element("p", className, content));
  line("", `The build ${data.outcome} after ${time(data.seconds)} on ${counted(data.cores, "core")}, with a peak of ` +
    `${megabytes(data.memory_peak)}. ${counted(ran, "node")} ran and ${count(cached)} came from the cache` +
    `${cached ? `, which saved ${time(saved)}` : ""}. The critical path took ${time(sum([...critical], (node) => node.seconds))}.`);
  if (data.idle.length) line("faint", `Idle cores: ${data.idle.map((idle) => `${time(idle.core_seconds)} as ${idle.explanation}`).join("; ")}.`);
  if (data.isolated.length) line("faint", `Isolated as huge: ${data.isolated.map((fn) => `${qualified(fn)} (${fn.source})`).join(", ")}.`);
  data.notes.forEach((note) => line("note", note));

  const key = (label, style) => {
    const swatch = element("span", "swatch");
    Object.assign(swatch.style, style);
    byId("legend").append(element("span", "faint", swatch, label));
  };
  [...kindColours].slice(0, 12).forEach(([kind, background]) => key(kind || "node", { background }));
  if (data.functions.length) key("a function, inside its compile", { background: FUNCTION_COLOURS[0] });
  key("critical path", { boxShadow: `inset 0 0 0 2px ${CRITICAL_COLOUR}` });
}

function refresh() {
  const span = timeline.selection;
  byId("zoom").toggleAttribute("disabled", !span);
  byId("selection").textContent = span
    ? `The table shows the time from ${span[0].toFixed(3)} s to ${span[1].toFixed(3)} s.`
    : "Drag across the timeline to select a span. A cached row has the time of the build that made it.";
  views.forEach((view) => (view.tab.ariaSelected = String(view === shown)));
  shown.table.show(shown.rows(span), searched());
}

let shown = data.functions.length ? views[0] : views[2];
for (const view of views) {
  view.table = new Table(byId("table"), view.columns);
  view.tab = Object.assign(element("button", "", view.title), { role: "tab" });
  view.tab.onclick = () => {
    shown = view;
    refresh();
  };
  byId("tabs").append(view.tab);
}
summarise();
const timeline = new Timeline(document.querySelector("canvas"), refresh);
byId("search").oninput = refresh;
byId("zoom").onclick = () => timeline.show(timeline.selection, timeline.selection);
byId("reset").onclick = () => timeline.show(timeline.whole, null);
refresh();
// The table may have brought a scroll bar, and so narrowed the canvas.
timeline.draw();
