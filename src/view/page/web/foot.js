// The line that names the function under the cursor, and offers `functionActions` for it.

/** @param {number} index */
function actionButtons(index, offered = functionActions) {
  return offered
    .filter(({ applies }) => applies(index))
    .map(({ text, help, key, run }) => {
      const attributes = { id: `action-${key}`, class: "link", title: `${help} (${key})` };
      return button({ ...attributes, "aria-keyshortcuts": key }, () => run(index), text);
    });
}

/** @param {() => number} chosen gives the function that they act on */
function actionKeys(chosen) {
  return Object.fromEntries(
    functionActions.map(({ key, applies, run }) => [key, () => applies(chosen()) && run(chosen())]),
  );
}

/** @param {Child[]} rest what follows on the line */
function footLine(...rest) {
  const status = html("div", { class: "status", "aria-live": "polite" });
  const actions = html("span", { class: "actions" });
  return {
    element: html("footer", { class: "foot" }, status, actions, ...rest),
    /** @param {?Branch} branch */
    show(branch) {
      const name = branch && html("code", {}, functionName(branch.function));
      refill(status, [name, branch && factList(branchFacts(branch))]);
      refill(actions, actionButtons(branch?.function ?? 0));
    },
  };
}
