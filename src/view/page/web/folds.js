// Which rows of a tree are open, and how the URL holds that.

/** It outlasts its branch, as branches are made anew for each selection. */
class Fold {
  isOpen = false;
  /** @type {Map<number, Fold>} */
  #children = new Map();

  /** @param {?Fold} parent */
  constructor(parent = null) {
    this.parent = parent;
  }

  /** @param {number} callee */
  child(callee) {
    const fold = this.#children.get(callee) ?? new Fold(this);
    this.#children.set(callee, fold);
    return fold;
  }
}

/** @typedef {{branch: Branch, fold: Fold, level: number}} TreeRow */

/**
 * From the top: "N." opens function N and goes into it, "_" goes out, and "N*" is the cursor.
 * @param {TreeRow[]} rows @param {number} cursor
 */
function spellFolds(rows, cursor) {
  let [text, depth] = ["", 0];
  rows.forEach(({ branch, fold, level }, index) => {
    if (!fold.isOpen && index !== cursor) return;
    text += "_".repeat(depth - level);
    if (index === cursor) text += `${branch.function}*`;
    if (fold.isOpen) text += `${branch.function}.`;
    depth = level + Number(fold.isOpen);
  });
  return text;
}

/** @param {string} text */
function readFolds(text) {
  const root = new Fold();
  const within = [];
  let cursor = null;
  for (const [, number, mark] of text.matchAll(/(\d{1,9})([.*])|_/g)) {
    if (!mark) {
      within.pop();
      continue;
    }
    /** @type {Fold} */
    const fold = (within.at(-1) ?? root).child(Number(number));
    fold.isOpen ||= mark === ".";
    if (mark === ".") within.push(fold);
    else cursor = fold;
  }
  return { root, cursor };
}
