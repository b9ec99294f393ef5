// Tables of numbers that a reader can sort and search.

const MOST_ROWS_SHOWN = 200;

// Each of `columns` is {title, value(row)}, with a `format` if its values are numbers. `card` holds
// a table, a search box and an output.
function sortedTable(card, columns, rows) {
  const [table, search, found] = ["table", "input", "output"].map((tag) => card.querySelector(tag));
  const body = html("tbody"), order = [...rows];
  const textOf = (column, row) => (column.value(row) === null ? "–" : (column.format ?? String)(column.value(row)));
  const cellsOf = (row) => columns.map((column, at) => html("td", { ...(at && { "data-title": column.title }), ...(!column.format && { class: "words" }) }, textOf(column, row)));
  const words = new Map(rows.map((row) => [row, searchable(columns.filter(({ format }) => !format).map(({ value }) => value(row)).join("\n"))]));

  function refill() {
    const wanted = searchable(search.value), matches = order.filter((row) => words.get(row).includes(wanted));
    const part = matches.length > MOST_ROWS_SHOWN ? `; the first ${MOST_ROWS_SHOWN} are shown` : "";
    found.value = `${whole(matches.length)} of ${whole(order.length)}${part}`;
    body.replaceChildren(...matches.slice(0, MOST_ROWS_SHOWN).map((row) => html("tr", {}, ...cellsOf(row))));
  }

  table.append(html("thead", {}, html("tr", {}, ...sortingHeads(columns, order, refill))), body);
  search.oninput = refill;
  refill();
}

// A click on one sorts `order` by its column, and calls `refill`.
function sortingHeads(columns, order, refill) {
  const heads = columns.map((column, at) => html("th", column.format ? {} : { class: "words" }, html("button", { onclick: () => sortBy(column, heads[at]) }, column.title)));

  function sortBy(column, head) {
    const sign = head.ariaSort === "ascending" ? -1 : 1, compare = column.format ? (a, b) => a - b : naturally;
    for (const other of heads) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    order.sort((a, b) => sign * compare(column.value(a), column.value(b)));
    refill();
  }

  return heads;
}
