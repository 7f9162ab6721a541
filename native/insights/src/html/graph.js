// The graph page: packages that open to units, which open to nodes. Only what is open is in the page.

// How many of a unit's functions its row names when a search finds them.
const NAMED_MATCHES = 3;

/** @param {GraphNode} node */
function marked(made, node) {
  const marks = [node.cached && "cached", critical.has(node) && "critical"].filter(Boolean);
  made.classList.add("chip", ...marks);
  return Object.assign(made, { title: [node.name, ...marks].join(", ") });
}

function link(address, label) {
  // A link to the address that the page has already fires no `hashchange`.
  const onclick = () => void (location.hash === address && follow());
  return Object.assign(element("a", "", label), { href: address, onclick });
}

/** @param {GraphNode} node */
const nodeLink = (node) => marked(link(`#node-${positions.get(node).place}`, node.name), node);
/** @param {Package} owner */
const packageLink = (owner) => link(`#package-${owner.place}`, owner.name);

/** @param {Group} group */
function meter(group, most) {
  const part = (cached) => {
    const bar = element("span", cached ? "cached" : "");
    bar.style.width = `${(100 * work(group.nodes.filter((node) => node.cached === cached))) / most}%`;
    return bar;
  };
  return element("span", "meter", part(true), part(false));
}

// A list of groups, each of which is filled when it is first opened.
class Folders {
  /**
   * @param {Group[]} groups
   * @param {Group[]} all The groups before any search, which set the scale of the bars.
   * @param {(group: any) => { found: string, totals: Node }} describe
   * @param {(group: any) => Node[]} fill
   */
  constructor(groups, all, describe, fill) {
    this.fill = fill;
    const most = greatest(all, (group) => group.work);
    const folder = (group) => {
      const { found, totals } = describe(group);
      const name = element("span", "", element("span", group.critical ? "name critical" : "name", group.name), element("span", "found", found));
      const summary = element("summary", "", name, totals, meter(group, most));
      summary.onclick = () => void this.filled(group);
      return element("details", "", summary);
    };
    this.pager = new Pager(element("div"), groups, folder);
    this.element = element("div", "", this.pager.list, this.pager.more);
  }

  filled(group) {
    const details = this.pager.reveal(group);
    if (details.children.length === 1) details.append(...this.fill(group));
    return details;
  }

  open(group) {
    return Object.assign(this.filled(group), { open: true });
  }
}

const fact = (label, content) => element("div", `fact ${label.replace(" ", "-")}`, element("span", "faint", label), content);
const listed = (label, items, render) => fact(label, items.length ? inlineList("names", items, render) : element("span", "faint", "nothing"));
const code = (text) => element("code", "", text);

/** @param {GraphNode} node */
function nodeDetails(node) {
  const details = element("div", "node", marked(element("span", "", node.name), node),
    listed("needs", needs(node), nodeLink),
    listed("needed by", positions.get(node).neededBy, nodeLink),
    node.sources.length ? listed("reads", node.sources, (word) => code(data.words[word])) : "",
    listed("makes", node.outputs, code),
    fact("runs", element("div", "scrolling", code(node.command.map((word) => data.words[word]).join(" ")))));
  return Object.assign(details, { tabIndex: -1 });
}

/** @param {Unit} unit */
function describeUnit(unit) {
  const words = searchWords();
  const found = words.length ? unit.members.filter((member) => mentions([member], words)) : [];
  const chips = unit.nodes.flatMap((node, place) => [place ? "\u2192" : "", marked(element("span", "", node.kind || "node"), node)]);
  return { found: found.slice(0, NAMED_MATCHES).join(", ") + (found.length > NAMED_MATCHES ? ", \u2026" : ""), totals: element("span", "", ...chips) };
}

/** @param {Unit} unit */
function fillUnit(unit) {
  const members = unit.members.length ? [element("div", "facts", listed("holds", unit.members, code))] : [];
  return [...members, ...unit.nodes.map(nodeDetails)];
}

function describeCache(nodes) {
  return data.knows_cache ? `, ${count(nodes.filter((node) => node.cached).length)} cached` : "";
}

/** @param {Package} owner */
function describePackage(owner) {
  return {
    found: searchWords().length ? `${counted(found.get(owner).length, "unit")} found` : "",
    totals: element("span", "faint totals", `${counted(owner.units.length, "unit")}, ${counted(owner.nodes.length, "node")}${describeCache(owner.nodes)}`),
  };
}

/** @param {Package} owner */
function fillPackage(owner) {
  const neighbour = (other, edge) => element("span", "", packageLink(other), element("span", "faint", ` (${counted(edge.count, "edge")})`));
  const edges = element("div", "facts",
    listed("needs", owner.needs, (edge) => neighbour(edge.to, edge)),
    listed("needed by", owner.neededBy, (edge) => neighbour(edge.from, edge)));
  unitFolders.set(owner, new Folders(found.get(owner), owner.units, describeUnit, fillUnit));
  return [edges, unitFolders.get(owner).element];
}

/** @type {Map<Package, Unit[]>} */
let found;
/** @type {Folders} */
let packageFolders;
/** @type {Map<Package, Folders>} */
const unitFolders = new Map();
const edgeTable = new Table([
  { title: "Edges", format: count, value: (edge) => edge.count },
  { title: "Package", value: (edge) => edge.from.name, link: (edge) => packageLink(edge.from) },
  { title: "Needs", value: (edge) => edge.to.name, link: (edge) => packageLink(edge.to) },
]);

function showPackages() {
  const words = searchWords();
  found = search(words);
  const [owners, units] = [[...found.keys()], sum([...found.values()], (units) => units.length)];
  packageFolders = new Folders(owners, packages, describePackage, fillPackage);
  byId("packages").replaceChildren(packageFolders.element);
  if (words.length && units <= PAGE) owners.forEach((owner) => packageFolders.open(owner));
  const verdict = units ? `Found ${counted(units, "unit")} in ${counted(owners.length, "package")}.` : `${noMatch()}.`;
  byId("found").textContent = words.length ? verdict : "";
  edgeTable.show(packages.flatMap((owner) => owner.needs).filter((edge) => found.has(edge.from) || found.has(edge.to)), "None.");
}

// Opens the node or package that the page's address names, and ends a search that hides it.
function follow() {
  const [, kind, place] = location.hash.match(/^#(node|package)-(\d+)$/) ?? [];
  const node = kind === "node" ? data.nodes[place] : undefined;
  const { owner, unit } = node ? positions.get(node) : { owner: kind === "package" && packages[place], unit: undefined };
  if (!owner) return;
  if (!found.has(owner) || (unit && !found.get(owner).includes(unit))) {
    searchBox.value = "";
    showPackages();
  }
  const opened = packageFolders.open(owner);
  const target = unit ? unitFolders.get(owner).open(unit).querySelectorAll(".node")[unit.nodes.indexOf(node)] : opened.firstChild;
  target.scrollIntoView({ block: "center" });
  target.focus();
}

byId("summary").textContent = `${counted(data.nodes.length, "node")}${describeCache(data.nodes)}.` +
  (data.knows_cache ? "" : " The cache was not consulted for this graph.");
byId("critical").append(inlineList("chain", [...critical], nodeLink));
byId("edges").append(edgeTable.element);
searchBox.oninput = showPackages;
addEventListener("hashchange", follow);
showPackages();
follow();
