// Sorting a table by the column that `state.sort` names.

/**
 * @template Row
 * @typedef {object} Sortable
 * @property {string} heading
 * @property {(row: Row) => number | string} [order] what it sorts by; numbers go largest first
 */

/**
 * A heading that sorts by its column, or reverses the order.
 * @param {string} heading @param {string} usual the heading that sorts unless another is chosen
 */
function sortButton(heading, usual) {
  const sort = () => go({ sort: (state.sort || usual) === heading ? `-${heading}` : heading });
  return button({ id: `sort-${heading.replaceAll(" ", "-")}` }, sort, heading);
}

/**
 * The rows in order, and the `aria-sort` of each column.
 * @template Row
 * @param {Row[]} rows @param {Sortable<Row>[]} columns @param {string} usual
 */
function sortRows(rows, columns, usual) {
  const named = (/** @type {string} */ name) =>
    columns.find(({ heading, order }) => order && heading === name);
  const column = named(state.sort.replace(/^-/, "")) ?? named(usual);
  const keyed = rows.map((row) => ({ row, key: column?.order?.(row) ?? 0 }));
  const isAscending = (typeof keyed[0]?.key === "string") !== state.sort.startsWith("-");
  keyed.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (isAscending ? 1 : -1));
  const direction = isAscending ? "ascending" : "descending";
  return {
    sorted: keyed.map(({ row }) => row),
    directions: columns.map((each) => (each === column ? direction : null)),
  };
}
