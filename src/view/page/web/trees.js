// A tree of branches as a table. Only the rows in sight are elements.

const TREE_ROW = 26;

/** @typedef {{heading: string, cell: (branch: Branch) => Child, kind?: string}} TreeColumn */

/** Which branches are open. It outlasts them, as they are made anew for each selection. */
class Fold {
  isOpen = false;
  /** @type {Map<number, Fold>} */
  #children = new Map();

  /** @param {number} callee */
  child(callee) {
    const fold = this.#children.get(callee) ?? new Fold();
    this.#children.set(callee, fold);
    return fold;
  }
}

/**
 * A share with its bar, and the amount.
 * @param {string} heading @param {(branch: Branch) => number} weightOf @returns {TreeColumn[]}
 */
function weightColumns(heading, weightOf, side = AFTER) {
  /** @param {Branch} branch */
  const share = (branch) => {
    const text = spellShare(shareOfWhole(weightOf(branch), side));
    return html(
      "span",
      { class: weightOf(branch) ? "bar" : "bar zero", style: `--share: ${text}` },
      text,
    );
  };
  /** @param {Branch} branch */
  const amount = (branch) => amountElement(weightOf(branch), currentProfile().unit);
  return [
    { heading, cell: share, kind: "share" },
    { heading: "", cell: amount, kind: "amount" },
  ];
}

/**
 * @param {string} heading
 * @param {(branch: Branch) => number[]} [selvesOf]
 * @returns {TreeColumn[]}
 */
function treeColumns(heading, selvesOf) {
  if (!isDifference) {
    const self = selvesOf ? weightColumns("Self", (branch) => selvesOf(branch)[0]) : [];
    return [...weightColumns(heading, ({ weights }) => weights[0]), ...self];
  }
  /** @type {TreeColumn[]} */
  const changes = [{ heading: "Change", cell: ({ weights }) => changeElement(weights) }];
  if (selvesOf) changes.push({ heading: "Self change", cell: (at) => changeElement(selvesOf(at)) });
  return [
    ...weightColumns("Before", ({ weights }) => weights[0], 0),
    ...weightColumns("After", ({ weights }) => weights[1]),
    ...changes,
  ];
}

/** @param {Branch} branch */
function ownWeights(branch) {
  return branch.selves ?? branch.weights;
}

class TreeTable {
  /** @type {Branch[]} */
  #roots = [];
  /** @type {{branch: Branch, fold: Fold, level: number}[]} */
  #rows = [];
  #folds = new Fold();
  #cursor = 0;
  #body = html("div", { class: "rows", role: "rowgroup" });
  #options;

  /**
   * @param {object} options
   * @param {string} options.id
   * @param {string} options.label
   * @param {TreeColumn[]} options.columns
   * @param {string} [options.whenEmpty]
   * @param {(branch: Branch) => void} [options.select] makes it a flat list, of which one is chosen
   */
  constructor(options) {
    const { id, label, columns } = options;
    const headings = columns.map(({ heading, kind }) =>
      html("div", { class: kind, role: "columnheader" }, heading),
    );
    const name = html("div", { class: "name", role: "columnheader" }, label);
    this.#options = options;
    this.element = html(
      "div",
      { id, class: "tree scroller", role: "treegrid", tabindex: 0, "aria-label": label },
      html("div", { class: "row head", role: "row" }, ...headings, name),
      this.#body,
    );
    this.#body.dataset.empty = options.whenEmpty ?? "Nothing here matches.";
    this.element.addEventListener("scroll", () => this.#draw());
    this.#body.addEventListener("click", (event) => this.#click(event));
    this.#listenToKeys();
  }

  /** @param {Branch[]} roots */
  show(roots) {
    this.#roots = roots;
    this.#list();
  }

  /** Opens the way to a branch, and puts the cursor on it. @param {number[]} route */
  reveal(route) {
    let fold = this.#folds;
    route.forEach((callee, at) => {
      fold = fold.child(callee);
      fold.isOpen ||= at + 1 < route.length;
    });
    this.#list();
    this.#moveTo(
      this.#rows.findIndex((row) => row.fold === fold),
      false,
    );
  }

  /** Opens the heaviest calls under a row, for as long as they hold a good part of it. */
  openHeaviest(index = 0, mostLevels = Infinity) {
    if (!this.#rows[index] || this.#options.select) return;
    let { branch, fold } = this.#rows[index];
    const least = largest(branch.weights) / 20;
    for (let level = 0; level < mostLevels && branch && largest(branch.weights) >= least; level++) {
      fold.isOpen = true;
      [branch] = branch.children;
      fold = fold.child(branch?.function);
    }
    this.#list();
  }

  #listenToKeys() {
    const page = () => Math.floor(this.element.clientHeight / TREE_ROW) - 2;
    const move = (/** @type {() => number} */ steps) => () => this.#moveTo(this.#cursor + steps());
    const open = () => this.#rows.length && showFunction(this.#rows[this.#cursor].branch.function);
    onKeys(this.element, {
      ArrowDown: move(() => 1),
      ArrowUp: move(() => -1),
      PageDown: move(page),
      PageUp: move(() => -page()),
      Home: move(() => -Infinity),
      End: move(() => Infinity),
      ArrowRight: () => this.#setOpen(true) || this.#moveTo(this.#cursor + 1),
      ArrowLeft: () => this.#setOpen(false) || this.#moveToParent(),
      Enter: () => this.#setOpen(true) || this.#setOpen(false),
      e: () => this.openHeaviest(this.#cursor),
      c: open,
    });
  }

  /** @param {Branch} branch */
  #canOpen(branch) {
    return !this.#options.select && branch.children.length > 0;
  }

  /** Returns whether that changed anything. @param {boolean} isOpen */
  #setOpen(isOpen) {
    const row = this.#rows[this.#cursor];
    if (!row || !this.#canOpen(row.branch) || row.fold.isOpen === isOpen) return false;
    row.fold.isOpen = isOpen;
    this.#list();
    return true;
  }

  #moveToParent() {
    const parent = this.#rows[this.#cursor]?.branch.parent;
    const index = this.#rows.findIndex(({ branch }) => branch === parent);
    if (index >= 0) this.#moveTo(index);
  }

  /** @param {number} index */
  #moveTo(index, isByUser = true) {
    if (!this.#rows.length) return;
    const { element } = this;
    this.#cursor = clamp(index, 0, this.#rows.length - 1);
    const top = this.#cursor * TREE_ROW;
    element.scrollTop = clamp(element.scrollTop, top + 2.25 * TREE_ROW - element.clientHeight, top);
    this.#draw();
    if (isByUser) this.#options.select?.(this.#rows[this.#cursor].branch);
  }

  /** @param {MouseEvent} event */
  #click({ target }) {
    const clicked = /** @type {HTMLElement} */ (target);
    const row = clicked.closest(".row");
    if (!row) return;
    this.#moveTo(Number(row.ariaRowIndex) - 2);
    if (clicked.matches(".link")) showFunction(this.#rows[this.#cursor].branch.function);
    else if (!this.#setOpen(true)) this.#setOpen(false);
  }

  #list() {
    /** @param {Branch[]} branches @param {Fold} parent @param {number} level */
    const rowsOf = (branches, parent, level) =>
      branches.map((branch) => ({ branch, fold: parent.child(branch.function), level })).reverse();
    const waiting = rowsOf(this.#roots, this.#folds, 0);
    this.#rows = [];
    for (let row = waiting.pop(); row; row = waiting.pop()) {
      this.#rows.push(row);
      if (!row.fold.isOpen) continue;
      for (const child of rowsOf(row.branch.children, row.fold, row.level + 1)) waiting.push(child);
    }
    this.#cursor = clamp(this.#cursor, 0, this.#rows.length - 1);
    this.#body.style.height = `${this.#rows.length * TREE_ROW}px`;
    this.element.ariaRowCount = String(this.#rows.length + 1);
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.floor(scrollTop / TREE_ROW);
    const rows = this.#rows.slice(first, first + clientHeight / TREE_ROW + 2);
    // Deep in a tree, the rows in sight share most of their indentation, and can do without it.
    const shared = Math.min(...rows.map(({ level }) => level));
    const outdent = Math.max(0, shared - (shared % 8) - 8);
    this.#body.style.paddingTop = `${first * TREE_ROW}px`;
    refill(
      this.#body,
      rows.map((_, at) => this.#rowElement(first + at, outdent)),
    );
    this.element.setAttribute("aria-activedescendant", `${this.element.id}-${this.#cursor}`);
  }

  /** @param {number} index @param {number} outdent */
  #rowElement(index, outdent) {
    const { branch, fold, level } = this.#rows[index];
    const callee = branch.function;
    const cells = this.#options.columns.map(({ cell, kind }) =>
      html("div", { class: kind, role: "gridcell" }, cell(branch)),
    );
    const isLinked = !this.#options.select && data.functions[callee][2] !== "t";
    const name = html(
      "div",
      { class: "name", role: "gridcell", style: `--level: ${level - outdent}` },
      !this.#options.select && html("span", { class: "twisty" }),
      html("i", { style: `background: ${functionColour(callee)}` }),
      html(
        searchedFunctions()[callee] ? "mark" : "code",
        { title: functionName(callee) },
        functionName(callee),
      ),
      html("small", {}, functionPlace(callee)),
      isLinked && html("span", { class: "link" }, "Callers and callees"),
    );
    const attributes = {
      id: `${this.element.id}-${index}`,
      class: "row",
      role: "row",
      "aria-rowindex": index + 2,
      "aria-level": level + 1,
      "aria-selected": String(index === this.#cursor),
      "aria-expanded": this.#canOpen(branch) ? String(fold.isOpen) : undefined,
    };
    return html("div", attributes, ...cells, name);
  }
}

/** Those that the search leaves; in a difference, the largest change first. @param {Branch[]} list */
function listed(list, weightsOf = (/** @type {Branch} */ branch) => branch.weights) {
  const found = list.filter((branch) => !state.search || searchedFunctions()[branch.function]);
  const size = (/** @type {Branch} */ branch) => Math.abs(changeOf(weightsOf(branch)));
  return isDifference ? found.sort((a, b) => size(b) - size(a)) : found;
}

/** The functions that lead to the heaviest call of any that is searched for. */
function routeToSearched() {
  const { total } = selection()[AFTER];
  const isSearched = searchedFunctions();
  let best = 0;
  for (let path = 1; path < paths.count; path++) {
    if (isSearched[paths.function[path]] && total[path] > (best && total[best])) best = path;
  }
  const route = [];
  for (; best; best = paths.caller[best]) route.push(paths.function[best]);
  return route.reverse();
}

/** @returns {View} */
function topDownView() {
  const columns = treeColumns("Total", ownWeights);
  const table = new TreeTable({ id: "top-down", label: "Callers, then what they call", columns });
  const open = remembered(
    () => [currentProfile(), state.search],
    () => (state.search ? table.reveal(routeToSearched()) : table.openHeaviest(0, 24)),
  );
  return {
    panel: table.element,
    update() {
      table.show(topDown().children);
      open();
    },
  };
}

/** @returns {View} */
function bottomUpView() {
  const columns = treeColumns("Self");
  const table = new TreeTable({ id: "bottom-up", label: "Functions, then their callers", columns });
  return { panel: table.element, update: () => table.show(listed(bottomUp().children)) };
}
