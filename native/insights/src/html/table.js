// What both pages use: elements made from text, long lists shown a page at a time, and tables.

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const searched = () => /** @type {HTMLInputElement} */ (byId("search")).value.toLowerCase();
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

// Renders the first page of items into `list`, and gives the button that adds the next.
function paged(list, items, render) {
  let shown = 0;
  const more = element("button", "more");
  const showMore = () => {
    list.append(...items.slice(shown, (shown += PAGE)).map(render));
    more.textContent = `Show more (${count(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
  };
  more.onclick = showMore;
  showMore();
  return more;
}

// A column has a title and a value, and a format if that is a number.
class Table {
  constructor(container, columns) {
    this.container = container;
    this.columns = columns;
    this.order = columns[0];
    this.descending = true;
  }

  show(rows, search) {
    const mentions = (row) => (column) => !column.format && column.value(row).toLowerCase().includes(search);
    this.rows = rows.filter((row) => this.columns.some(mentions(row)));
    this.render();
  }

  render() {
    const key = (row) => this.order.value(row) ?? -1;
    const sign = this.descending ? -1 : 1;
    this.rows.sort((a, b) => sign * (Number(key(a) > key(b)) - Number(key(a) < key(b))));
    const body = element("tbody");
    const more = paged(body, this.rows, (row) => element("tr", "", ...this.columns.map((column) => cell(column, row))));
    const head = element("thead", "", element("tr", "", ...this.columns.map((column) => this.heading(column))));
    const empty = this.rows.length ? "" : element("p", "faint", "Nothing to show.");
    this.container.replaceChildren(element("table", "", head, body), empty, more);
  }

  heading(column) {
    const heading = element("th", column.format && "number", column.title);
    if (column === this.order) heading.ariaSort = this.descending ? "descending" : "ascending";
    heading.onclick = () => {
      this.descending = column === this.order ? !this.descending : Boolean(column.format);
      this.order = column;
      this.render();
    };
    return heading;
  }
}

function cell(column, row) {
  const value = column.value(row);
  if (!column.format) return element("td", "", value);
  return element("td", "number", value === null ? "" : column.format(value));
}
