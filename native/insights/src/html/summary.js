// The top of the report: totals, what failed, the critical path, and the timeline's legend.

const failed = data.nodes.filter((node) => node.state === "failed");

function showTotals() {
  const total = (field) => sum(data.kinds, (kind) => kind[field]);
  const line = (className, content) => byId("summary").append(element("p", className, content));
  line("", `The build ${data.outcome} after ${time(data.seconds)} on ${counted(data.cores, "core")}, and used ` +
    `${megabytes(data.memory_peak)} of a memory budget of ${megabytes(data.memory_budget)}.`);
  line("", `Of ${counted(data.nodes.length, "node")}, ` + [
    `${count(total("ran"))} ran`,
    failed.length && `${count(failed.length)} failed`,
    total("skipped") && `${count(total("skipped"))} did not finish`,
    `${count(total("cached"))} came from the cache`,
    total("cached") && `which saved ${time(total("cached_seconds"))}`,
  ].filter(Boolean).join(", ") + ".");
  if (data.idle.length) line("faint", `Idle cores: ${data.idle.map((idle) => `${time(idle.core_seconds)} as ${idle.explanation}`).join("; ")}.`);
  if (data.isolated.length) line("faint", `Isolated as huge: ${data.isolated.map((fn) => `${qualified(fn)} (${fn.source})`).join(", ")}.`);
  data.notes.forEach((note) => line("note", note));
}

/**
 * A button that selects the node's run on the timeline.
 * @param {Step} node
 * @param {Timeline} timeline
 */
function nodeButton(node, timeline) {
  const button = element("button", node.state === "failed" ? "chip failed" : "chip", node.name);
  if (node.start === null) return Object.assign(button, { disabled: true });
  button.append(" ", element("span", "faint", time(node.seconds)));
  return Object.assign(button, { title: describeNode(node), onclick: () => timeline.selectNode(node) });
}

/** @param {Timeline} timeline */
function showFailures(timeline) {
  if (!failed.length) return;
  byId("failed").hidden = false;
  byId("failed").append(element("h2", "", "What failed"), inlineList("names", failed, (node) => nodeButton(node, timeline)));
}

/** @param {Timeline} timeline */
function showCriticalPath(timeline) {
  const seconds = sum([...critical], (node) => node.seconds);
  const total = `${counted(critical.size, "node")} in ${time(seconds)}, ${percent(seconds / timeline.whole[1])} of the build.`;
  byId("critical").append(element("p", "faint", critical.size ? total : "No node ran."), inlineList("chain", [...critical], (node) => nodeButton(node, timeline)));
}

function showLegend() {
  const key = (label, style) => {
    const swatch = element("span", "swatch");
    Object.assign(swatch.style, style);
    byId("legend").append(element("span", "faint", swatch, label));
  };
  data.kinds.filter((kind) => kind.ran).slice(0, 12).forEach(({ kind }) => key(kind || "node", { background: kindColours.get(kind) }));
  if (data.functions.some((fn) => fn.spans.length)) key("a function, inside its compile", { background: FUNCTION_COLOURS[0] });
  if (failed.length) key("failed", { background: FAILED_COLOUR });
  if (critical.size) key("critical path", { boxShadow: `inset 0 0 0 2px ${CRITICAL_COLOUR}` });
}
