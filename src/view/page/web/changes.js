// How a pair of weights, before and after, differ.

function comparesAmounts() {
  return isDifference && state.compare === "amounts";
}

/** @param {number[]} weights */
function compared(weights) {
  return comparesAmounts() ? weights : weights.map(shareOfWhole);
}

/** @param {number[]} weights */
function changeOf(weights) {
  const [before, after] = compared(weights);
  return after - before;
}

/** @param {number} size */
function spellCompared(size) {
  return comparesAmounts() ? spellAmount(size, currentProfile().unit) : spellShare(size);
}

/** The change, or 0 if it is too small to be spelled. @param {number[]} weights */
function visibleChange(weights) {
  const change = changeOf(weights);
  return spellCompared(Math.abs(change)) === spellCompared(0) ? 0 : change;
}

/** @param {number[]} weights */
function changeElement(weights) {
  const change = visibleChange(weights);
  const text = spellSigned(change, spellCompared);
  return html("span", { class: change > 0 ? "more" : change < 0 ? "less" : "" }, text);
}

/** In a difference, colour means change and nothing else. @param {Branch} branch */
function branchColour({ function: callee, weights }) {
  if (!isDifference) return functionColour(callee);
  return changeColour(shareOf(visibleChange(weights), largest(compared(weights))));
}
