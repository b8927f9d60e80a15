// Every function, beside the callers and callees of the one that is chosen.

/** @param {number} index */
function choosingFunction(index) {
  return { function: String(index), callers: "", callees: "" };
}

/** @param {number} index @param {Partial<State>} changes */
function showFunction(index, changes = {}) {
  go({ ...choosingFunction(index), ...changes, view: "functions", search: "" });
  currentTab().view().showCursor?.();
}

/** @returns {View} */
function functionsView() {
  const selvesOf = (/** @type {Branch} */ branch) =>
    functionSelves().map((selves) => selves[branch.function]);
  // Half of the page has no room for both the shares and the amounts of two recordings.
  const fits = (/** @type {TreeColumn} */ { kind }) => !isDifference || kind !== "amount";
  const list = new TreeTable({
    id: "functions",
    label: "Function",
    columns: () => treeColumns("Total", selvesOf).filter(fits),
    usualOrder: isDifference ? "Self change" : "Total",
    select: (branch) => go(choosingFunction(branch.function), { isSmallStep: true }),
  });
  const columns = () => treeColumns("Total").filter(fits);
  const whenEmpty = "None was recorded.";
  const callers = new TreeTable({ id: "callers", label: "Called from", columns, whenEmpty });
  const callees = new TreeTable({ id: "callees", label: "Calls", columns, whenEmpty });
  const status = html("div", { class: "status", "aria-live": "polite" });
  const actions = html("span", { class: "actions" });
  const absence = html("small", { id: "absent-function", class: "hint" });
  const heading = html("div", { id: "chosen" }, status, actions);
  const detail = html("div", { class: "stacked" }, heading, callers.element, callees.element);
  /** @type {Branch | undefined} */
  let chosen;
  const showCursor = () => chosen && list.reveal([chosen.function]);
  const revealChosen = remembered(() => [chosen?.function, state.search], showCursor);
  const startAtTop = remembered(
    () => [state.sort],
    () => list.element.scrollTo(0, 0),
  );

  function update() {
    list.show(searched(everyFunction()));
    startAtTop();
    const { roots } = list;
    chosen = roots.find((branch) => String(branch.function) === state.function) ?? roots[0];
    detail.hidden = !chosen;
    revealChosen();
    if (!chosen) return;
    const facts = branchFacts({ weights: chosen.weights, selves: selvesOf(chosen) });
    const offered = functionActions.filter(({ key }) => key !== "c");
    refill(status, [html("code", {}, functionName(chosen.function)), factList(facts), absence]);
    const asked = indexIn(state.function, RECORDED_FUNCTIONS);
    absence.hidden = asked < 0 || asked === chosen.function || !!state.search;
    absence.textContent = absence.hidden ? "" : `${functionName(asked)} has no weight here.`;
    refill(actions, actionButtons(chosen.function, offered));
    callers.show(new Branch(chosen.function, chosen.trails, toCallers("total")).children);
    callees.show(chosen.children);
  }

  return {
    panel: html("div", { class: "split functions" }, list.element, detail),
    update,
    showCursor,
  };
}
