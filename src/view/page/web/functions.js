// Every function, beside the callers and callees of the one that is chosen.

/** @returns {View} */
function functionsView() {
  const selvesOf = (/** @type {Branch} */ branch) =>
    functionSelves().map((selves) => selves[branch.function]);
  const sharesOnly = (/** @type {TreeColumn} */ { kind }) => kind !== "amount";
  const list = new TreeTable({
    id: "functions",
    label: "Function",
    columns: treeColumns("Total", selvesOf).filter(sharesOnly),
    select: (branch) => go({ function: String(branch.function) }, { isSmallStep: true }),
  });
  const columns = treeColumns("Total").filter((column) => !isDifference || sharesOnly(column));
  const whenEmpty = "None was recorded.";
  const callers = new TreeTable({ id: "callers", label: "Called from", columns, whenEmpty });
  const callees = new TreeTable({ id: "callees", label: "Calls", columns, whenEmpty });
  const status = html("div", { id: "chosen", class: "status", "aria-live": "polite" });
  const detail = html("div", { class: "stacked" }, status, callers.element, callees.element);

  function update() {
    const functions = listed(everyFunction(), selvesOf);
    const chosen =
      functions.find((branch) => String(branch.function) === state.function) ?? functions[0];
    list.show(functions);
    detail.hidden = !chosen;
    if (!chosen) return;
    const facts = branchFacts({ weights: chosen.weights, selves: selvesOf(chosen) });
    list.reveal([chosen.function]);
    refill(status, [html("code", {}, functionName(chosen.function)), factList(facts)]);
    callers.show(new Branch(chosen.function, chosen.trails, toCallers("total")).children);
    callees.show(chosen.children);
  }

  return { panel: html("div", { class: "split" }, list.element, detail), update };
}
