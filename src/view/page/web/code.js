// One function's hottest source lines, beside its instructions.

functionActions.push({
  text: "Code",
  help: "Show its source lines and instructions",
  key: "a",
  applies: (index) => !isDifference && "ukin".includes(data.functions[index][2]),
  run: (index) => go({ view: "code", code: String(index), listing: "", instruction: "" }),
});

/** @typedef {{heading: string, help: string, part: "self" | "under" | "total"}} CostColumn */

/** A sample ends somewhere, but a wait is its callers' all along. @returns {CostColumn[]} */
function costColumns() {
  const ofAll = "as a share of the function with all that it calls";
  if (!currentProfile().event) {
    return [{ heading: "Total", part: "total", help: `Here and in calls from here, ${ofAll}` }];
  }
  return [
    { heading: "Self", part: "self", help: "Here, as a share of the function's own weight" },
    { heading: "Under", part: "under", help: `In calls from here, ${ofAll}` },
  ];
}

/** @param {Listing} listing @param {Costs} costs */
function costCells(listing, costs) {
  const [cost, whole] = [costOf(costs), costOf(listing.costs)];
  return costColumns().map(({ part }) => {
    const share = spellShare(shareOf(cost[part], part === "self" ? whole.self : whole.total));
    const title = spellAmount(cost[part], currentProfile().unit);
    const figure =
      cost[part] > 0 &&
      html("data", { class: "bar", style: `--share: ${share}`, value: cost[part], title }, share);
    return html("td", { class: "number" }, figure);
  });
}

/** @param {string} id @param {string} heading */
function codeTable(id, heading) {
  const [head, body] = [html("tr"), html("tbody")];
  const table = html("table", { id, class: "code" }, html("thead", {}, head), body);
  const attributes = { class: "scroller", tabindex: 0, role: "region", "aria-label": heading };
  const element = html("div", attributes, table);
  return {
    element,
    /** @param {HTMLElement[]} rows */
    show(rows) {
      const costs = costColumns().map((column) =>
        html("th", { class: "number", scope: "col", title: column.help }, column.heading),
      );
      refill(head, [...costs, html("th", { scope: "col" }, heading)]);
      refill(body, rows);
    },
    /** @param {string} key that of a row, which it returns */
    mark(key) {
      for (const row of body.rows) {
        row.classList.toggle("chosen", row.dataset.key === key);
        row.ariaCurrent = row.dataset.key === key ? "true" : null;
      }
      return body.querySelector(".chosen");
    },
  };
}

/** @param {Listing} listing */
function lineRows(listing) {
  const lines = listing.lines.map(([place, text, inlined, costs]) => {
    return { place, text, inlined, costs };
  });
  return hottestFirst(listing, lines).map(({ place, text, inlined, costs }) => {
    // The row takes the click; the button lets a keyboard make one.
    const words = [
      html("button", { type: "button", class: "place" }, place),
      text && html("code", {}, text),
      inlined && html("small", { class: "hint" }, `in ${inlined}, inlined`),
    ];
    const cells = [...costCells(listing, costs), html("td", { title: text }, ...words)];
    const row = html("tr", { "data-key": place }, ...cells);
    row.addEventListener("click", () => {
      const own = instructionsOf(listing).filter((each) => each.place === place);
      const [hottest] = hottestFirst(listing, own);
      const number = String(data.code.listings.indexOf(listing));
      if (!hottest) return;
      go({ listing: number, instruction: String(hottest.offset) }, { isSmallStep: true });
    });
    return row;
  });
}

/** @param {Listing} listing */
function listingRows(listing) {
  const DEEPEST_INDENTED = 8;
  return listing.rows.map((row) => {
    const cells = costCells(listing, row[0] === "i" ? row[3] : []);
    if (row[0] === "g") {
      const text = `${spellSeveral(row[1], "instruction")} with little or no weight`;
      return html("tr", { class: "gap" }, ...cells, html("td", {}, `⋯ ${text}`));
    }
    if (row[0] === "i") {
      const offset = html("code", { class: "offset" }, row[1].toString(16));
      const words = html("td", {}, offset, html("code", {}, row[2]));
      return html("tr", { "data-key": row[1] }, ...cells, words);
    }
    const [, depth, place, text, inlined] = row;
    const words = html(
      "td",
      { style: `--level: ${Math.min(depth, DEEPEST_INDENTED)}` },
      html("span", { class: "place" }, place),
      text && html("code", {}, text),
      inlined && html("small", { class: "hint" }, `calls ${inlined}, inlined`),
    );
    return html("tr", { class: "source" }, ...cells, words);
  });
}

/** @param {Listing} listing @returns {Child[][]} */
function listingRemarks(listing) {
  const index = codeFunction();
  const [name, , kind] = listing.functions.includes(index) ? data.functions[index] : [];
  const others = kind === "i" ? listingsOf(index).filter((each) => each !== listing) : [];
  const links = others.flatMap((other, at) => {
    const open = () => go({ listing: String(data.code.listings.indexOf(other)), instruction: "" });
    return [at ? ", " : " It is also in ", button({ class: "link" }, open, listingName(other))];
  });
  const isCut = listing.rows.some(([rowKind]) => rowKind === "g");
  const remarks = [
    kind === "i" && [`${name} was inlined here. The figures are of ${listing.name}.`, ...links],
    !costOf(listing.costs).total && [`It has no weight under ${currentProfile().weight}.`],
    ...listing.notes.map((note) => [`Note: ${note}.`]),
    listing.lines.length > 0 &&
      !data.code.hasSource && [
        "To see the text of the source, write the page with ",
        html("code", {}, "dwell report --html FILE --source"),
      ],
    isCut && [
      "Only the hot parts are here. All of it: ",
      html("code", {}, annotateCommand(listing.file, listing.name)),
    ],
  ];
  return remarks.filter((each) => each !== false);
}

/** Why there is no listing to show, and where to find it. */
function absentCode() {
  const index = codeFunction();
  const host = index < 0 ? index : hostFunction(index);
  const [name, file, kind] = data.functions[host] ?? ["", "", "n"];
  const unread = data.code.unread.filter((each) => index < 0 || each.file === file);
  const reasons = unread.map(
    (each) =>
      `The code of ${each.file} could not be read. For its hottest function, dwell said: ${each.reason}.`,
  );
  const limit = "A page holds only the hottest functions, as far as they fit.";
  const more = data.code.hasSource
    ? ""
    : " One written with --source holds more, among them long and unnamed ones.";
  const subject = index < 0 ? "this weight" : functionName(index);
  const isUnread = unread.length && !data.code.listings.some((each) => each.file === file);
  if (!isUnread) reasons.splice(0, Infinity, `${limit}${more}`);
  return [
    html("h2", {}, `The page has no code for ${subject}`),
    host !== index && html("p", {}, `It was inlined into ${name}.`),
    ...reasons.map((reason) => html("p", {}, reason)),
    html("p", {}, "Where the recording and its programs are, run:"),
    html("pre", {}, html("code", {}, annotateCommand(file, kind === "n" ? "" : plainName(host)))),
  ];
}

/** @param {Listing} listing @returns {Fact[]} */
function listingFacts(listing) {
  const { unit, event } = currentProfile();
  const { self, total } = costOf(listing.costs);
  return [
    ["Total", amountElement(total, unit)],
    ["Self", !!event && amountElement(self, unit)],
  ];
}

/** @returns {View} */
function codeView() {
  const choice = html("select", { id: "code-function", "aria-label": "Function" });
  const status = html("div", { id: "code-status", class: "status" });
  const remarks = html("div", { id: "code-remarks", class: "hint" });
  const scope = html(
    "p",
    { id: "code-scope", role: "note" },
    "The chosen range, thread and filters do not narrow the figures of this tab.",
  );
  const absent = html("div", { id: "code-absent", class: "scroller" });
  const lines = codeTable("code-lines", "Hottest lines");
  const rows = codeTable("code-rows", "Instructions");
  const tables = html("div", { class: "split code" }, lines.element, rows.element);
  choice.addEventListener("change", () => go({ code: "", listing: choice.value, instruction: "" }));

  const fill = remembered(
    () => [currentListing(), currentProfile(), state.code],
    () => {
      const listing = currentListing();
      const options = rankedListings(listing).map((each) =>
        html(
          "option",
          { value: data.code.listings.indexOf(each) },
          `${listingName(each)} · ${each.file}`,
        ),
      );
      const prompt = html("option", { value: "", disabled: "" }, "Functions that have code here");
      refill(choice, [!listing && prompt, ...options]);
      choice.value = listing ? String(data.code.listings.indexOf(listing)) : "";
      status.hidden = !options.length;
      refill(status, [choice, listing && factList(listingFacts(listing))]);
      refill(remarks, listing ? listingRemarks(listing).map((each) => html("p", {}, ...each)) : []);
      refill(absent, listing ? [] : absentCode());
      [absent.hidden, tables.hidden] = [!!listing, !listing];
      if (!listing) return;
      lines.element.hidden = !listing.lines.length;
      lines.show(lineRows(listing));
      rows.show(listingRows(listing));
    },
  );
  const reveal = remembered(
    () => [currentListing(), currentProfile(), state.code, state.instruction],
    () => {
      const listing = currentListing();
      const instruction = listing && currentInstruction(listing);
      lines.mark(instruction?.place ?? "")?.scrollIntoView({ block: "nearest" });
      const row = rows.mark(String(instruction?.offset));
      const middle = row instanceof HTMLElement ? row.offsetTop - rows.element.clientHeight / 2 : 0;
      rows.element.scrollTo(0, middle);
    },
  );

  return {
    panel: html("div", { class: "stacked" }, status, scope, remarks, absent, tables),
    update() {
      fill();
      scope.hidden = tables.hidden || !isNarrowed();
      reveal();
    },
  };
}
