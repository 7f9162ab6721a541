// A graph as packages that open to units, which open to nodes. Only what is open is in the page.

const LISTED = 12;
const work = (nodes) => sum(nodes, (node) => Math.max(node.size, 1));
const isCritical = (nodes) => nodes.some((node) => critical.has(node));

// A node that names no package goes with the others that write to the same folder.
/** @param {GraphNode} node */
const packageOf = (node) => node.package || node.kind || `${(node.outputs[0] ?? "").split("/").slice(0, -1).join("/") || "."}/`;
/** @param {GraphNode} node */
const unitOf = (node) => (node.name.startsWith(`${node.kind}:`) ? node.name.slice(node.kind.length + 1) : node.name);

// Those on the critical path first, then the largest.
function grouped(nodes, nameOf) {
  const groups = new Map();
  for (const node of nodes) {
    const name = nameOf(node);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(node);
  }
  const described = [...groups].map(([name, nodes]) => ({ name, nodes, work: work(nodes), critical: isCritical(nodes) }));
  return described.sort((a, b) => Number(b.critical) - Number(a.critical) || b.work - a.work);
}

/** @param {GraphNode} node */
function chip(node, label) {
  const marks = [node.cached && "cached", critical.has(node) && "critical"].filter(Boolean);
  return Object.assign(element("span", ["chip", ...marks].join(" "), label), { title: marks.join(", ") });
}

function meter(group, most) {
  const part = (cached) => {
    const bar = element("span", cached ? "cached" : "");
    bar.style.width = `${(100 * work(group.nodes.filter((node) => node.cached === cached))) / most}%`;
    return bar;
  };
  return element("span", "meter", part(true), part(false));
}

// A list of groups, each of which is filled when it is first opened.
function folders(groups, describe, fill) {
  const most = greatest(groups, (group) => group.work);
  const folder = (group) => {
    const name = element("span", group.critical && "critical", group.name);
    const details = element("details", "", element("summary", "", name, describe(group.nodes), meter(group, most)));
    details.firstChild.addEventListener("click", () => details.append(...fill(group.nodes)), { once: true });
    return details;
  };
  const list = element("div");
  return [list, paged(list, groups, folder)];
}

function some(names) {
  return names.slice(0, LISTED).join(", ") + (names.length > LISTED ? `, and ${count(names.length - LISTED)} more` : "");
}

/** @param {GraphNode} node */
function nodeDetails(node) {
  const line = (label, content) => (content ? element("div", "", element("span", "faint", `${label} `), content) : "");
  return element("div", "node", chip(node, node.name),
    line("after", some(node.after.map((place) => data.nodes[place].name))),
    line("makes", some(node.outputs)),
    line("runs", element("code", "", node.command.map((word) => data.words[word]).join(" "))));
}

function describeUnit(nodes) {
  return element("span", "", ...nodes.flatMap((node, place) => [place ? "\u2192" : "", chip(node, node.kind || "node")]));
}

function fillUnit(nodes) {
  const members = nodes[0].members.join(", ");
  return [members && element("p", "node", element("span", "faint", "holds "), members), ...nodes.map(nodeDetails)];
}

function describeCache(nodes) {
  return data.knows_cache ? `, ${count(nodes.filter((node) => node.cached).length)} cached` : "";
}

function describePackage(nodes) {
  const units = new Set(nodes.map(unitOf)).size;
  return element("span", "faint", `${counted(units, "unit")}, ${counted(nodes.length, "node")}${describeCache(nodes)}`);
}

function showPackages() {
  const search = searched();
  const matches = (node) => [node.name, node.package, ...node.members].some((name) => name.toLowerCase().includes(search));
  const fillPackage = (nodes) => folders(grouped(nodes, unitOf), describeUnit, fillUnit);
  byId("packages").replaceChildren(...folders(grouped(data.nodes.filter(matches), packageOf), describePackage, fillPackage));
}

byId("summary").textContent = `${counted(data.nodes.length, "node")}${describeCache(data.nodes)}.` +
  (data.knows_cache ? "" : " The cache was not consulted for this graph.");
const path = element("span");
byId("critical").append(path, paged(path, [...critical], (node) => {
  return element("span", "", node === data.nodes[data.critical_path[0]] ? "" : " \u2192 ", chip(node, node.name));
}));
byId("search").oninput = showPackages;
showPackages();
