// The tabs of system calls and timed calls: from a row to its lengths, its files and single calls.

/** How many of the slowest the page holds: of a row, and of one of its threads, files or bars. */
const [SLOWEST_OF_ROW, SLOWEST_OF_PART] = [10, 5];
const FILES_AT_FIRST = 5;

/** The first bar that has any calls, and the one after the last. @param {CallFigures[]} rows */
function usedBars(rows) {
  const used = rows.flatMap(({ distribution }) =>
    (distribution?.histogram ?? []).flatMap((count, at) => (count ? [at] : [])),
  );
  const to = used.length ? largest(used) + 1 : 0;
  return [used.reduce((least, at) => Math.min(least, at), to), to];
}

/** @param {number} bar */
function spellBarStart(bar) {
  return spellRoughly(bar ? 2 ** bar : 0, "time");
}

/** @param {number[]} histogram @param {number} from @param {number} to */
function sparkline(histogram, from, to) {
  const most = largest(histogram);
  const bars = Array.from({ length: to - from }, (_, at) => {
    const count = histogram[from + at] ?? 0;
    return html("i", { style: `height: ${count && Math.max(8, (100 * count) / most)}%` });
  });
  return html("span", { class: "sparkline", "aria-hidden": "true" }, ...bars);
}

/** @param {CallFigures} figures */
function chosenBar({ distribution }) {
  const bar = indexIn(state.bar, 64);
  return distribution?.histogram[bar] ? bar : -1;
}

/** @param {CallFigures} figures */
function chosenFile({ row, files }) {
  const file = row.files.indexOf(state.file) + 1;
  return file > 0 && files.has(file) ? state.file : undefined;
}

/** @param {CallFigures} figures @returns {Child[]} */
function histogramSection(figures) {
  const { distribution, calls } = figures;
  if (!calls) return [];
  const heading = html("h3", {}, "How long they took");
  if (!distribution) {
    const text = "The page has no percentiles or histogram for a part of the time.";
    const clear = button({ class: "link" }, () => go({ range: "" }), "Clear the range");
    return [heading, html("p", { class: "hint" }, text, " ", clear)];
  }
  const [from, to] = usedBars([figures]);
  const most = largest(distribution.histogram);
  const bars = distribution.histogram.slice(from, to).map((count, at) => {
    const [bar, isChosen] = [from + at, from + at === chosenBar(figures)];
    const width = count ? `max(2px, ${(100 * count) / most}%)` : 0;
    return button(
      { id: `bar-${bar}`, "aria-pressed": String(isChosen), disabled: count ? undefined : "" },
      () => chooseCalls({ bar: isChosen ? "" : String(bar), file: "" }),
      html("span", {}, `≥ ${spellBarStart(bar)}`),
      html("span", {}, html("i", { style: `width: ${width}` })),
      amountElement(count, "count"),
    );
  });
  return [heading, html("div", { id: "histogram", class: "choices" }, ...bars)];
}

/** @param {Partial<State>} changes */
function chooseCalls(changes) {
  go(changes);
  document.getElementById("slowest")?.scrollIntoView({ block: "nearest" });
}

/** @param {CallFigures} figures @returns {Child[]} */
function filesSection(figures) {
  const { row, files } = figures;
  if ([...files.keys()].every((file) => file === NO_FILE)) return [];
  const whole = sum([...files.values()].map(({ time }) => time));
  const sorted = [...files].sort(([, a], [, b]) => b.time - a.time);
  const shown = state.files ? sorted : sorted.slice(0, FILES_AT_FIRST);
  const items = shown.map(([file, { time, count }]) => {
    const name = row.files[file - 1] ?? (file === OTHER_FILES ? "[other files]" : "[no file]");
    const isChosen = file > 0 && name === chosenFile(figures);
    return button(
      {
        id: `file-${file}`,
        title: name,
        "aria-pressed": String(isChosen),
        disabled: file > 0 ? undefined : "",
      },
      () => chooseCalls({ file: isChosen ? "" : name, bar: "" }),
      html("span", { class: "path" }, html("bdi", {}, name)),
      html("span", { title: "Calls" }, amountElement(count, "count"), "×"),
      shareBar(time, whole, "time"),
    );
  });
  const more = () => go({ files: state.files ? "" : "all" }, { isSmallStep: true });
  return [
    html("h3", {}, "Files"),
    html("div", { id: "files", class: "choices" }, ...items),
    sorted.length > FILES_AT_FIRST &&
      button(
        { id: "more-files", class: "link" },
        more,
        state.files ? "Show fewer" : `Show ${sorted.length - shown.length} more`,
      ),
  ];
}

/** @param {CallFigures} figures @param {CallTable} table @returns {Child[]} */
function slowestSection(figures, table) {
  const [file, bar] = [chosenFile(figures), chosenBar(figures)];
  const criteria = [file !== undefined, bar >= 0, currentLane() >= 0].filter(Boolean).length;
  const most = criteria ? SLOWEST_OF_PART : SLOWEST_OF_ROW;
  const held = slowestCalls(figures.row, file, bar);
  const calls = held.slice(0, most);
  const holdsAll = held.length === sum([...figures.files.values()].map(({ count }) => count));
  const mayMissSome = criteria > 1 || !!currentRange() || (table.lacksSpans && criteria > 0);
  const items = calls.map((span) => {
    const what = [span.facts.Unfinished, file === undefined && span.facts.File];
    const text = what.filter(Boolean).join(", ") || spanThreadName(span);
    return button(
      {
        id: `call-${span.index}`,
        title: text,
        "aria-pressed": String(`${span.index}` === state.span),
      },
      () => openSpan(span),
      amountElement(span.length, "time"),
      html("span", { class: "path" }, html("bdi", {}, text)),
      html("span", {}, `at ${spellRoughly(span.start, "time", 4)}`),
    );
  });
  const which = [
    "Slowest calls",
    file !== undefined && ` on ${file}`,
    bar >= 0 && ` from ${spellBarStart(bar)} to ${spellBarStart(bar + 1)}`,
  ];
  const doubt = calls.length
    ? "The page holds only some calls, so this selection may have slower ones."
    : "The page holds only some calls, and none of these.";
  const section = html(
    "section",
    { id: "slowest" },
    html("h3", {}, ...which),
    html("div", { class: "choices" }, ...items),
    mayMissSome && !holdsAll && html("p", { class: "hint" }, doubt),
  );
  return figures.files.size ? [section] : [];
}

/** @param {CallFigures} figures @param {CallTable} table */
function callDetail(figures, table) {
  const { name, calls, total, outcomes, distribution } = figures;
  const unpaired = outcomes[UNPAIRED].get("")?.count ?? 0;
  /** @type {Fact[]} */
  const errors = [...outcomes[FAILED]].map(([errno, { count }]) => [errno, spellCount(count)]);
  const uncounted = [...outcomes[UNFINISHED]].map(
    ([outcome, { count, time }]) =>
      `${spellCount(count)} unfinished (${outcome}), for ${spellAmount(time, "time")}`,
  );
  if (unpaired) uncounted.push(`${spellCount(unpaired)} with one end missing`);
  const facts = factList([
    ["Shortest", distribution && spellAmount(distribution.min, "time")],
    ["Mean", calls > 0 && spellAmount(total / calls, "time")],
    ...errors,
    ["Not counted", uncounted.join("; ")],
  ]);
  return [
    html("h2", {}, html("code", {}, name), " ", html("small", {}, spellSeveral(calls, "call"))),
    html(
      "div",
      { class: "halves" },
      html("div", {}, ...filesSection(figures), ...histogramSection(figures)),
      html("div", {}, ...slowestSection(figures, table), facts),
    ),
  ];
}

/** @param {CallFigures[]} rows @param {boolean} areSyscalls @returns {Column<CallFigures>[]} */
function callColumns(rows, areSyscalls) {
  const [from, to] = usedBars(rows);
  const scale = `${spellRoughly(2 ** from, "time", 2)} to ${spellRoughly(2 ** to, "time", 2)}`;
  /** @param {string} heading @param {"p50" | "p99" | "max"} key @returns {Column<CallFigures>} */
  const lengthColumn = (heading, key) => ({
    heading,
    order: ({ distribution }) => distribution?.[key] ?? -1,
    cell: ({ distribution }) => (distribution ? amountElement(distribution[key], "time") : "–"),
    kind: "number length",
  });
  /** @type {(Column<CallFigures> | false)[]} */
  const columns = [
    {
      heading: areSyscalls ? "System call" : "Function",
      order: ({ name }) => name,
      // The row takes the click; the button lets a keyboard make one.
      cell: ({ name }) => html("button", { type: "button" }, html("code", {}, name)),
    },
    amountColumn("Calls", "count", ({ calls }) => calls),
    areSyscalls && amountColumn("Errors", "count", ({ errors }) => errors),
    barColumn("Total", "time", ({ total }) => total, rows),
    lengthColumn("Median", "p50"),
    lengthColumn("p99", "p99"),
    lengthColumn("Longest", "max"),
    to > 0 && {
      heading: scale,
      kind: "spread",
      cell: ({ distribution }) => distribution && sparkline(distribution.histogram, from, to),
    },
  ];
  return columns.filter((column) => column !== false);
}

/** @param {string} id @param {CallTable} calls @returns {View} */
function callsView(id, calls) {
  const areSyscalls = calls === data.syscalls;
  const detail = html("aside", { id: "call", class: "scroller", "aria-label": "The chosen row" });
  const select = () => {
    const rows = selectedCalls(calls);
    return { rows, columns: callColumns(rows, areSyscalls) };
  };
  const table = selectionTable(id, "Total", select, ({ name }) => {
    go({ call: name, file: "", bar: "", files: "" });
    detail.scrollTop = 0;
  });
  return {
    panel: html("div", { class: "split calls" }, table.element, detail),
    update() {
      const elements = table.update();
      const rows = [...elements.keys()].filter(({ name }) => matchesSearch(name));
      rows.sort((a, b) => b.total - a.total);
      const chosen = rows.find(({ name }) => name === state.call) ?? rows[0];
      const { scrollTop } = detail;
      for (const [row, element] of elements) element.classList.toggle("chosen", row === chosen);
      refill(detail, chosen ? callDetail(chosen, calls) : []);
      detail.scrollTop = scrollTop;
    },
  };
}

/** What the thread did during a timed call. @param {Span} span @returns {Child[]} */
function callPartsSection(span) {
  if (span.kind !== "Timed call") return [];
  const heading = html("h3", {}, "Where its thread's time went");
  const parts = data.callParts[span.index];
  if (!parts) {
    return [heading, html("p", { class: "hint" }, "To see that, record with --off-cpu too.")];
  }
  const rest = span.length - sum(parts.map(([time]) => time));
  /** @param {number} time @param {Child[]} what */
  const item = (time, ...what) =>
    html("li", {}, shareBar(time, span.length, "time"), html("span", {}, ...what));
  const items = parts.map(([time, cause, name]) =>
    item(time, cause, name && ", in ", name && html("code", {}, name)),
  );
  return [heading, html("ol", { id: "parts" }, ...items, rest > 0 && item(rest, "the rest"))];
}

/** From a slow call on to whatever ended its wait. @param {Span} span @returns {Child[]} */
function callWaitSection({ kind, tid, start, length }) {
  const isInside = (/** @type {Span} */ wait) =>
    wait.tid === tid && wait.start >= start && wait.start < start + length;
  const wait = kind.endsWith(" call") && keptWaits().find(isInside);
  return wait ? [onwardLink("call-wait", "It waited", wait.index)] : [];
}

spanSections.push(callPartsSection, callWaitSection);
