// What both pages use: their data, elements made from text, searching, and long lists shown a page at a time.

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const critical = new Set(data.critical_path.map((place) => data.nodes[place]));
const PAGE = 200;

/**
 * Children that are strings become text nodes, so no name is ever read as markup.
 * @param {string} tag
 * @param {string} [className]
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const greatest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);

/**
 * The functions in a node, each as `package.function`.
 * @param {{ package: string, members: string[] }} node
 */
const membersOf = (node) => node.members.map((member) => (node.package ? `${node.package}.${member}` : member));

// One form for text that differs only in case, or in how its accents are encoded.
const folded = (text) => text.normalize().toLowerCase();
const searchWords = () => folded(searchBox.value).split(/\s+/).filter(Boolean);
const noMatch = () => `Nothing matches \u201c${searchBox.value.trim()}\u201d`;

/**
 * Whether each word is a part of one of the names.
 * @param {string[]} names
 * @param {string[]} words
 */
function mentions(names, words) {
  const text = folded(names.join("\n"));
  return words.every((word) => text.includes(word));
}

// Renders items into `list` a page at a time. `more` is the button that adds the next page.
class Pager {
  constructor(list, items, render) {
    this.list = list;
    this.items = items;
    this.render = render;
    this.shown = 0;
    this.more = element("button", "more");
    this.more.onclick = () => this.showNext();
    this.showNext();
  }

  showNext() {
    this.list.append(...this.items.slice(this.shown, (this.shown += PAGE)).map((item) => this.render(item)));
    const left = this.items.length - this.shown;
    this.more.hidden = left <= 0;
    this.more.textContent = left > 0 ? `Show more (${count(left)} left)` : "";
  }

  // Adds pages until the item is on one, and gives its element.
  reveal(item) {
    const place = this.items.indexOf(item);
    while (this.shown <= place) this.showNext();
    return this.list.children[place];
  }
}

/**
 * Items side by side. A `chain` has an arrow from each to the next.
 * @param {"chain" | "names"} style
 */
function inlineList(style, items, render) {
  const list = element(style === "chain" ? "ol" : "ul", style);
  return element("div", "scrolling", list, new Pager(list, items, (item) => element("li", "", render(item))).more);
}
