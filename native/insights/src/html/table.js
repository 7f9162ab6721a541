// A table that sorts by any column, from the mouse or the keyboard.

/**
 * A column with a `format` holds numbers, or null for none. A `link` makes the cell's text lead somewhere.
 * @typedef {{ title: string, value: (row: any) => any, format?: (value: number) => string, link?: (row: any) => Node }} Column
 */

// Digits in names compare as numbers, so line 15 comes before line 103.
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

class Table {
  /**
   * It starts sorted by its first column, largest first.
   * @param {Column[]} columns
   */
  constructor(columns) {
    this.columns = columns;
    this.order = columns[0];
    this.descending = true;
    // The headings are made once, so that one keeps the focus when it sorts the rows.
    this.headings = columns.map((column) => this.heading(column));
    this.body = element("tbody");
    this.foot = element("div");
    const head = element("thead", "", element("tr", "", ...this.headings));
    this.element = element("div", "table", element("table", "", head, this.body), this.foot);
  }

  // The text that a row shows.
  texts(row) {
    return this.columns.filter((column) => !column.format).map((column) => column.value(row));
  }

  show(rows, ifEmpty) {
    this.rows = rows;
    this.ifEmpty = ifEmpty;
    this.render();
  }

  sorted() {
    const compare = this.order.format ? (a, b) => (a ?? -1) - (b ?? -1) : naturalOrder;
    const keyed = this.rows.map((row) => ({ row, key: this.order.value(row) }));
    return keyed.sort((a, b) => (this.descending ? compare(b.key, a.key) : compare(a.key, b.key))).map(({ row }) => row);
  }

  render() {
    const direction = this.descending ? "descending" : "ascending";
    this.columns.forEach((column, place) => (this.headings[place].ariaSort = column === this.order ? direction : null));
    this.body.replaceChildren();
    const pager = new Pager(this.body, this.sorted(), (row) => element("tr", "", ...this.columns.map((column) => cell(column, row))));
    this.foot.replaceChildren(this.rows.length ? pager.more : element("p", "faint empty", this.ifEmpty));
  }

  /** @param {Column} column */
  heading(column) {
    const heading = element("th", column.format && "number", element("button", "", column.title));
    heading.onclick = () => {
      this.descending = column === this.order ? !this.descending : Boolean(column.format);
      this.order = column;
      this.render();
    };
    return heading;
  }
}

/** @param {Column} column */
function cell(column, row) {
  const value = column.value(row);
  if (column.format) return element("td", "number", value === null ? "" : column.format(value));
  return element("td", "", ...(column.link ? [column.link(row)] : breakable(value)));
}

// A name that may wrap after `/` and `_`. The line number at the end of a path stays in one piece.
function breakable(name) {
  const [text, line] = name.split(/(:\d+)$/);
  const parts = text.split(/(?<=[/_])/).flatMap((part, place) => (place ? [element("wbr"), part] : [part]));
  return line ? [...parts, element("span", "line", line)] : parts;
}
