// Tables that sort by any column.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | string} [order] what it sorts by; numbers go largest first
 * @property {string} [kind]
 */

/**
 * @template Row
 * @param {string} heading @param {Unit} unit @param {(row: Row) => number} order
 * @returns {Column<Row>}
 */
function amountColumn(heading, unit, order) {
  return { heading, order, cell: (row) => amountElement(order(row), unit), kind: "number" };
}

/**
 * With a bar for its share of all rows.
 * @template Row
 * @param {string} heading @param {Unit} unit @param {(row: Row) => number} order @param {Row[]} rows
 * @returns {Column<Row>}
 */
function barColumn(heading, unit, order, rows) {
  const whole = sum(rows.map(order));
  return { heading, order, cell: (row) => shareBar(order(row), whole, unit), kind: "number" };
}

/** A figure over a bar. @param {number} share @param {Child} figure */
function barElement(share, figure = spellShare(share)) {
  const style = `--share: ${spellShare(share)}`;
  return html("span", { class: share ? "bar" : "bar zero", style }, figure);
}

/** @param {number} part @param {number} whole @param {Unit} unit */
function shareBar(part, whole, unit) {
  return barElement(shareOf(part, whole), amountElement(part, unit));
}

/**
 * A table that shows the rows whose name is searched for.
 * @template {{name: string}} Row
 * @param {string} id @param {Column<Row>[]} columns @param {Row[]} rows
 * @param {string} usual the heading of the column that they come in order of
 */
function sortedTable(id, columns, rows, usual) {
  const elements = new Map(
    rows.map((row) => {
      const cells = columns.map(({ cell, kind }) => html("td", { class: kind }, cell(row)));
      return [row, html("tr", {}, ...cells)];
    }),
  );
  const headings = columns.map(({ heading, order, kind }) =>
    html("th", { class: kind, scope: "col" }, order ? sortButton(heading, usual) : heading),
  );
  const [body, none] = [html("tbody"), html("p", { class: "hint" })];
  const table = html("table", { id }, html("thead", {}, html("tr", {}, ...headings)), body);

  const update = remembered(
    () => [state.sort, state.search],
    () => {
      const found = rows.filter(({ name }) => matchesSearch(name));
      const { sorted, directions } = sortRows(found, columns, usual);
      none.textContent = rows.length
        ? `No name has “${state.search}”.`
        : "This selection has none.";
      none.hidden = found.length > 0;
      headings.forEach((heading, at) => (heading.ariaSort = directions[at]));
      refill(
        body,
        sorted.map((row) => elements.get(row)),
      );
    },
  );
  return { element: html("div", { class: "scroller" }, table, none), elements, update };
}

/**
 * One that is made anew for each thread and range. Its `update` returns each row's element.
 * @template {{name: string}} Row
 * @param {string} id @param {string} usual @param {() => {rows: Row[], columns: Column<Row>[]}} select
 * @param {(row: Row) => void} [choose] on a click
 */
function selectionTable(id, usual, select, choose) {
  const element = html("div", { class: "scroller" });
  const current = remembered(
    () => [state.range, state.thread],
    () => {
      const { rows, columns } = select();
      const table = sortedTable(id, columns, rows, usual);
      for (const [row, line] of table.elements) line.addEventListener("click", () => choose?.(row));
      refill(element, [...table.element.children]);
      return table;
    },
  );
  const update = () => {
    current().update();
    return current().elements;
  };
  return { element, update };
}

/** What a table of calls or allocations cannot make of the selection. */
function tableRemarks() {
  const hasOthers = FILTER_KEYS.some((key) => state[key]);
  const lacksCounts = state.view === "allocations" && !!currentRange();
  return [
    hasOthers && "Only the thread and the range narrow this table; the other filters do not.",
    lacksCounts && "The page has no counts of allocations for a part of the time.",
  ].filter((text) => typeof text === "string");
}
