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
  /** @param {Branch} branch @param {number} share @param {Child} text */
  const bar = (branch, share, text) =>
    html(
      "span",
      { class: order(branch) ? "bar" : "bar zero", style: `--share: ${spellShare(share)}` },
      text,
    );
  const amount = (/** @type {Branch} */ branch) =>
    amountElement(order(branch), currentProfile().unit);
  if (comparesAmounts()) {
    const most = largest(selection().map(({ whole }) => whole));
    const cell = (/** @type {Branch} */ branch) =>
      bar(branch, shareOf(order(branch), most), amount(branch));
    return [{ heading, order, cell, kind: "wide" }];
  }
  const cell = (/** @type {Branch} */ branch) => {
    const share = shareOfWhole(order(branch), side);
    return bar(branch, share, spellShare(share));
  };
  return [
    { heading, order, cell, kind: "share" },
    { heading: "", cell: amount, kind: "amount" },
  ];
}

/** @param {string} heading @param {(branch: Branch) => number[]} weightsOf @returns {TreeColumn} */
function changeColumn(heading, weightsOf) {
  return {
    heading,
    order: (branch) => Math.abs(changeOf(weightsOf(branch))),
    cell: (branch) => changeElement(weightsOf(branch)),
    kind: comparesAmounts() ? "wide" : undefined,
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
