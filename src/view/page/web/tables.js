// The tables of system calls and allocation sites. Both cover the whole recording.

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
  /** @param {Row} row */
  const cell = (row) => {
    const style = `--share: ${spellShare(shareOf(order(row), whole))}`;
    return html("span", { class: "bar", style }, amountElement(order(row), unit));
  };
  return { heading, order, cell, kind: "number" };
}

/**
 * A table that sorts by any column, and shows the rows whose name is searched for.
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
  const body = html("tbody");
  const table = html("table", { id }, html("thead", {}, html("tr", {}, ...headings)), body);

  const update = remembered(
    () => [state.sort, state.search],
    () => {
      const found = rows.filter(({ name }) => matchesSearch(name));
      const { sorted, directions } = sortRows(found, columns, usual);
      headings.forEach((heading, at) => (heading.ariaSort = directions[at]));
      refill(
        body,
        sorted.map((row) => elements.get(row)),
      );
    },
  );
  return { element: html("div", { class: "scroller" }, table), elements, update };
}

/** The first bar that has any calls, and the one after the last. @param {Syscall[]} calls */
function usedBars(calls) {
  const used = calls.flatMap(({ histogram }) =>
    histogram.flatMap((count, at) => (count ? [at] : [])),
  );
  const to = used.length ? largest(used) + 1 : 0;
  return [used.reduce((least, at) => Math.min(least, at), to), to];
}

/** @param {number[]} counts */
function sparkline(counts) {
  const most = largest(counts);
  const bars = counts.map((count) =>
    html("i", { style: `height: ${count && Math.max(8, (100 * count) / most)}%` }),
  );
  return html("span", { class: "sparkline", "aria-hidden": "true" }, ...bars);
}

/** @param {Syscall} call */
function callDetail(call) {
  const [from, to] = usedBars([call]);
  const most = largest(call.histogram);
  const bars = call.histogram.slice(from, to).map((count, at) => {
    const width = count ? `max(2px, ${(100 * count) / most}%)` : 0;
    return html(
      "div",
      {},
      html("span", {}, `≥ ${spellRoughly(from + at ? 2 ** (from + at) : 0, "time")}`),
      html("span", {}, html("i", { style: `width: ${width}` })),
      amountElement(count, "count"),
    );
  });
  /** @type {Fact[]} */
  const errors = Object.entries(call.errnos).map(([name, count]) => [name, spellCount(count)]);
  return [
    html("h2", {}, html("code", {}, call.name)),
    html("p", { class: "hint" }, `${spellSeveral(call.calls, "call")}, by how long each took`),
    html("div", { id: "histogram" }, ...bars),
    factList([
      ["Shortest", call.calls > 0 && spellAmount(call.min, "time")],
      ["Mean", call.calls > 0 && spellAmount(call.total / call.calls, "time")],
      ...errors,
      ["Not counted", call.unpaired > 0 && `${spellCount(call.unpaired)} with one end missing`],
    ]),
  ];
}

/** @returns {View} */
function syscallsView() {
  const { rows } = data.syscalls;
  const [from, to] = usedBars(rows);
  const scale = `${spellRoughly(2 ** from, "time", 2)} to ${spellRoughly(2 ** to, "time", 2)}`;
  /** @type {Column<Syscall>[]} */
  const columns = [
    {
      heading: "System call",
      order: ({ name }) => name,
      // The row takes the click; the button lets a keyboard make one.
      cell: ({ name }) => html("button", { type: "button" }, html("code", {}, name)),
    },
    amountColumn("Calls", "count", ({ calls }) => calls),
    amountColumn("Errors", "count", ({ errors }) => errors),
    barColumn("Total", "time", ({ total }) => total, rows),
    amountColumn("Median", "time", ({ p50 }) => p50),
    amountColumn("p99", "time", ({ p99 }) => p99),
    amountColumn("Longest", "time", ({ max }) => max),
    { heading: scale, cell: ({ histogram }) => sparkline(histogram.slice(from, to)) },
  ];
  const table = sortedTable("syscalls", columns, rows, "Total");
  const detail = html("aside", { class: "scroller", "aria-live": "polite" });
  for (const [{ name }, element] of table.elements) {
    element.addEventListener("click", () => go({ call: name }));
  }
  return {
    panel: html("div", { class: "split calls" }, table.element, detail),
    update() {
      const chosen = rows.find(({ name }) => name === state.call) ?? rows[0];
      table.update();
      for (const [row, element] of table.elements)
        element.classList.toggle("chosen", row === chosen);
      refill(detail, callDetail(chosen));
    },
  };
}

/** @returns {View} */
function allocationsView() {
  const { rows } = data.allocations;
  /** @type {Column<Site>[]} */
  const columns = [
    { heading: "Call site", order: ({ name }) => name, cell: ({ name }) => html("code", {}, name) },
    { heading: "Cache", order: ({ cache }) => cache, cell: ({ cache }) => cache },
    barColumn("Allocated", "bytes", ({ bytes }) => bytes, rows),
    amountColumn("Allocations", "count", ({ count }) => count),
    amountColumn("Mean size", "bytes", ({ bytes, count }) => Math.round(shareOf(bytes, count))),
  ];
  if (data.profiles.some(({ weight }) => weight === "live-bytes")) {
    columns.push(
      barColumn("Live at the end", "bytes", ({ liveBytes }) => liveBytes, rows),
      amountColumn("Still live", "count", ({ liveCount }) => liveCount),
    );
  }
  const { element, update } = sortedTable("allocations", columns, rows, "Allocated");
  return { panel: element, update };
}
