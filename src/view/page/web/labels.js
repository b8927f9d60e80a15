// The current weight, summed by its labels, or by the one that it is grouped by.

/** @typedef {{name: string, cells: string[], weight: number, count: number}} LabelRow */

/** Heaviest first. @param {Label[]} labels @returns {LabelRow[]} */
function labelRows(labels) {
  const [tally] = currentProfile().tallies;
  const [weights, counts] = [0, 1].map(() => new Float64Array(tally.sets.length));
  const [range, lane, [fates]] = [currentRange(), currentLane(), rowFates()];
  tally.rows.forEach((row, at) => {
    if (fates[at] !== KEPT || (lane >= 0 && lane !== row[1])) return;
    weights[setOfRow(tally, at)] += weightWithin(row, 2, range);
    counts[setOfRow(tally, at)] += tally.rowCounts[at] ?? 0;
  });
  const values = labels.map(({ name }) => valuesOfSets(tally, name));
  /** @type {Map<string, LabelRow>} */
  const rows = new Map();
  weights.forEach((weight, set) => {
    if (!weight) return;
    const cells = values.map((column) => column[set]);
    const name = cells.join("\n");
    const row = rows.get(name) ?? { name, cells, weight: 0, count: 0 };
    row.weight += weight;
    row.count += counts[set];
    rows.set(name, row);
  });
  return [...rows.values()].sort((a, b) => b.weight - a.weight);
}

/**
 * A row's values, less those that the others imply: each would be one more chip.
 * @param {Label[]} labels @param {string[]} cells
 */
function valuesThatTell(labels, cells) {
  const [tally] = currentProfile().tallies;
  const columns = labels.map(({ name }) => valuesOfSets(tally, name));
  /** @param {number[]} some */
  const setsWith = (some) =>
    tally.sets.filter((_, set) => some.every((at) => columns[at][set] === cells[at])).length;
  let needed = [...labels.keys()];
  const wanted = setsWith(needed);
  const emptyFirst = [...needed].sort(
    (a, b) => Number(cells[b] === "-") - Number(cells[a] === "-"),
  );
  for (const at of emptyFirst) {
    const others = needed.filter((each) => each !== at);
    if (setsWith(others) === wanted) needed = others;
  }
  return Object.fromEntries(needed.map((at) => [labels[at].name, cells[at]]));
}

/** @param {Label[]} labels @returns {Column<LabelRow>[]} */
function labelColumns(labels) {
  const { unit, tallies } = currentProfile();
  /** @param {LabelRow} row */
  const stacks = ({ cells }) => {
    const show = () => go({ where: whereWith(valuesThatTell(labels, cells)), view: "flame" });
    return button({ class: "link" }, show, "Stacks");
  };
  /** @type {Column<LabelRow>[]} */
  const cells = labels.map(({ name, heading }, at) => ({
    heading,
    order: (row) => row.cells[at],
    cell({ cells: { [at]: value } }) {
      const keep = () => go({ where: whereWith({ [name]: value }) });
      return button({ class: "value", title: `Keep only ${name}: ${value}` }, keep, value);
    },
  }));
  // The page knows when weight accrued, but not when each span was.
  const hasCounts = tallies[0].rowCounts.length > 0 && !currentRange();
  /** @type {Column<LabelRow>[]} */
  const counts = hasCounts ? [amountColumn("Count", "count", ({ count }) => count)] : [];
  return [
    { heading: "Share", cell: ({ weight }) => barElement(shareOfWhole(weight)), kind: "number" },
    amountColumn("Total", unit, ({ weight }) => weight),
    ...counts,
    ...cells,
    { heading: "Row", cell: stacks, kind: "stacks" },
  ];
}

/** @returns {View} */
function labelsView() {
  const MOST_ROWS = 300;
  const panel = html("div", { class: "stacked" });
  const table = remembered(
    () => [selection(), state.search],
    () => {
      const { weight, unit, tallies } = currentProfile();
      const group = currentGroup();
      const labels = group ? [group] : currentLabels();
      const rows = labelRows(labels).filter(({ name }) => matchesSearch(name));
      const rest = rows.splice(MOST_ROWS);
      const restWeight = spellAmount(sum(rest.map((row) => row.weight)), unit);
      const made = rows.length ? sortedTable("labels", labelColumns(labels), rows, "Total") : null;
      const notes = [
        made ? "Click a value to keep only that, or a row to see its stacks." : "Nothing matches.",
        rest.length > 0 &&
          `Not listed: ${spellSeveral(rest.length, "lighter row")}, with ${restWeight}. ` +
            "Search, filter or group to see them.",
        ...tallies[0].labelsLeftOut.map(
          (name) => `For ${name}, run dwell report --weight ${weight} --sort ${name}.`,
        ),
      ];
      for (const element of made?.elements.values() ?? []) {
        element.addEventListener("click", ({ target }) => {
          if (target instanceof HTMLButtonElement) return;
          /** @type {?HTMLElement} */ (element.querySelector(".link"))?.click();
        });
      }
      const foot = html("footer", { class: "hint" }, notes.filter(Boolean).join(" "));
      refill(panel, [made?.element, foot]);
      return made;
    },
  );
  return { panel, update: () => table()?.update() };
}
