// The graph as the page shows it: packages that hold units, units that hold nodes, and the edges between them.

/**
 * @typedef {{ name: string, nodes: GraphNode[], work: number, critical: boolean }} Group
 * @typedef {Group & { members: string[] }} Unit
 * @typedef {Group & { units: Unit[], place: number, needs: Edge[], neededBy: Edge[] }} Package
 * @typedef {{ from: Package, to: Package, count: number }} Edge `count` edges by which nodes of `from` need nodes of `to`.
 */

const work = (nodes) => sum(nodes, (node) => Math.max(node.size, 1));

// A node that names no package goes with the others of its kind, or else with those that write to the same folder.
/** @param {GraphNode} node */
const packageName = (node) => node.package || node.kind || `${(node.outputs[0] ?? "").split("/").slice(0, -1).join("/") || "."}/`;
/** @param {GraphNode} node */
const unitName = (node) => (node.name.startsWith(`${node.kind}:`) ? node.name.slice(node.kind.length + 1) : node.name);

/**
 * Those on the critical path first, then the largest.
 * @returns {Group[]}
 */
function grouped(nodes, nameOf) {
  const groups = new Map();
  for (const node of nodes) {
    // A package called `link` is not the group of the nodes of that kind.
    const key = `${Boolean(node.package)} ${nameOf(node)}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(node);
  }
  const group = (nodes) => ({ name: nameOf(nodes[0]), nodes, work: work(nodes), critical: nodes.some((node) => critical.has(node)) });
  return [...groups.values()].map(group).sort((a, b) => Number(b.critical) - Number(a.critical) || b.work - a.work);
}

/** @type {Package[]} */
const packages = grouped(data.nodes, packageName).map((group, place) => ({
  ...group, place, needs: [], neededBy: [],
  units: grouped(group.nodes, unitName).map((unit) => ({ ...unit, members: [...new Set(unit.nodes.flatMap(membersOf))] })),
}));

/**
 * Where each node is, and the nodes that read its outputs.
 * @type {Map<GraphNode, { place?: number, owner: Package, unit: Unit, neededBy: GraphNode[] }>}
 */
const positions = new Map();
for (const owner of packages) {
  for (const unit of owner.units) unit.nodes.forEach((node) => positions.set(node, { owner, unit, neededBy: [] }));
}
/** @param {GraphNode} node */
const needs = (node) => node.after.map((place) => data.nodes[place]);
data.nodes.forEach((node, place) => {
  positions.get(node).place = place;
  needs(node).forEach((needed) => positions.get(needed).neededBy.push(node));
});

for (const from of packages) {
  const counts = new Map();
  for (const needed of from.nodes.flatMap(needs)) {
    const to = positions.get(needed).owner;
    if (to !== from) counts.set(to, (counts.get(to) ?? 0) + 1);
  }
  from.needs = [...counts].map(([to, count]) => ({ from, to, count }));
  from.needs.forEach((edge) => edge.to.neededBy.push(edge));
}

/**
 * Each package in which the words find something, with those of its units.
 * @returns {Map<Package, Unit[]>}
 */
function search(words) {
  const matches = (owner, unit) => mentions([owner.name, ...unit.members, ...unit.nodes.flatMap((node) => [node.name, ...node.outputs])], words);
  const found = new Map();
  for (const owner of packages) {
    const units = words.length ? owner.units.filter((unit) => matches(owner, unit)) : owner.units;
    if (units.length) found.set(owner, units);
  }
  return found;
}
