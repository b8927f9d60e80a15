// The tab of allocation sites, within the chosen thread and range.

/** @typedef {{bytes: number, count: number}} Allocated */
/** @typedef {{name: string, cache: string, all: Allocated, live: Allocated}} Site */

const [allocatedTally, liveTally] = ["alloc-bytes", "live-bytes"].map(
  (name) => data.profiles.find(({ weight }) => weight === name)?.tallies[0],
);

function selectedSites() {
  const [range, lane] = [currentRange(), currentLane()];
  /** @type {Map<string, Site>} */
  const sites = new Map();
  /** @param {Tally} tally @param {"all" | "live"} part */
  const add = (tally, part) => {
    const [names, caches] = ["call_site", "cache"].map((label) => valuesOfSets(tally, label));
    tally.rows.forEach((row, at) => {
      const bytes = weightWithin(row, 2, range);
      if (!bytes || (lane >= 0 && row[1] !== lane)) return;
      const [name, cache] = [names, caches].map((values) => values[setOfRow(tally, at)]);
      const key = JSON.stringify([name, cache]);
      const none = () => ({ bytes: 0, count: 0 });
      const site = sites.get(key) ?? { name, cache, all: none(), live: none() };
      sites.set(key, site);
      site[part].bytes += bytes;
      site[part].count += tally.rowCounts[at];
    });
  };
  if (allocatedTally) add(allocatedTally, "all");
  if (liveTally) add(liveTally, "live");
  return [...sites.values()];
}

/** The page has bytes for each slice of time, but counts only for all of it. @param {Site[]} rows */
function siteColumns(rows) {
  const hasCounts = !currentRange();
  /** @type {(Column<Site> | false)[]} */
  const columns = [
    { heading: "Call site", order: ({ name }) => name, cell: ({ name }) => html("code", {}, name) },
    { heading: "Cache", order: ({ cache }) => cache, cell: ({ cache }) => cache },
    barColumn("Allocated", "bytes", ({ all }) => all.bytes, rows),
    hasCounts && amountColumn("Allocations", "count", ({ all }) => all.count),
    hasCounts &&
      amountColumn("Mean size", "bytes", ({ all }) => Math.round(shareOf(all.bytes, all.count))),
    !!liveTally && barColumn("Live at the end", "bytes", ({ live }) => live.bytes, rows),
    !!liveTally && hasCounts && amountColumn("Still live", "count", ({ live }) => live.count),
  ];
  return columns.filter((column) => column !== false);
}

/** @returns {View} */
function allocationsView() {
  const { element, update } = selectionTable("allocations", "Allocated", () => {
    const rows = selectedSites();
    return { rows, columns: siteColumns(rows) };
  });
  return { panel: element, update };
}
