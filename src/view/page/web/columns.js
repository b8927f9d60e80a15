// The figures in a row of a tree.

/**
 * @typedef {Sortable<Branch> & {cell: (branch: Branch) => Child, kind?: string}} TreeColumn
 */

/**
 * A share with its bar, and the amount. Where amounts are compared, only the amount with its bar.
 * @param {string} heading @param {(branch: Branch) => number} order @param {number} side
 * @returns {TreeColumn[]}
 */
function weightColumns(heading, order, side) {
  const { unit } = currentProfile();
  if (comparesAmounts()) {
    const most = largest(selection().map(({ whole }) => whole));
    const cell = (/** @type {Branch} */ branch) => shareBar(order(branch), most, unit);
    return [{ heading, order, cell, kind: "wide" }];
  }
  const cell = (/** @type {Branch} */ branch) => barElement(shareOfWhole(order(branch), side));
  return [
    { heading, order, cell, kind: "share" },
    { heading: "", cell: (branch) => amountElement(order(branch), unit), kind: "amount" },
  ];
}

/** @param {string} heading @param {(branch: Branch) => number[]} weightsOf @returns {TreeColumn} */
function changeColumn(heading, weightsOf) {
  return {
    heading,
    order: (branch) => Math.abs(changeOf(weightsOf(branch))),
    cell: (branch) => changeElement(weightsOf(branch)),
    kind: comparesAmounts() ? "change wide" : "change",
  };
}

/**
 * @param {string} heading
 * @param {(branch: Branch) => number[]} [selvesOf]
 * @returns {TreeColumn[]}
 */
function treeColumns(heading, selvesOf) {
  if (!isDifference) {
    const self = selvesOf ? weightColumns("Self", (branch) => selvesOf(branch)[0], 0) : [];
    return [...weightColumns(heading, ({ weights }) => weights[0], 0), ...self];
  }
  return [
    ...weightColumns("Before", ({ weights }) => weights[0], 0),
    ...weightColumns("After", ({ weights }) => weights[1], 1),
    changeColumn("Change", ({ weights }) => weights),
    ...(selvesOf ? [changeColumn("Self change", selvesOf)] : []),
  ];
}
