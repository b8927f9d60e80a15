// A tree of branches as a table. Only the rows in sight are elements.

const TREE_ROW = 26;

/** @param {Branch} branch */
function ownWeights(branch) {
  return branch.selves ?? branch.weights;
}

/**
 * @typedef {object} TreeOptions
 * @property {"top-down" | "bottom-up" | "callers" | "callees" | "functions"} id
 * @property {string} label
 * @property {() => TreeColumn[]} columns
 * @property {string} [whenEmpty]
 * @property {string} [usualOrder] makes the headings sort; this one does unless another is chosen
 * @property {(branch: Branch) => void} [select] makes it a flat list, of which one is chosen
 * @property {(branch: ?Branch) => void} [describe] is told the branch under the cursor
 */

/** Its open rows and its cursor are in the state, under its id. */
class TreeTable {
  /** @type {Branch[]} */
  roots = [];
  /** @type {TreeColumn[]} */
  #columns = [];
  /** @type {TreeRow[]} */
  #rows = [];
  #folds = new Fold();
  /** The cursor stays on its branch while rows come and go. @type {?Fold} */
  #cursorFold = null;
  #cursor = 0;
  /** The folds as this table last read or wrote them. @type {?string} */
  #spelled = null;
  #head = html("div", { class: "row head", role: "row" });
  #body = html("div", { class: "rows", role: "rowgroup" });
  #options;

  /** @param {TreeOptions} options */
  constructor(options) {
    const { id, label } = options;
    this.#options = options;
    this.element = html(
      "div",
      { id, class: "tree scroller", role: "treegrid", tabindex: 0, "aria-label": label },
      this.#head,
      this.#body,
    );
    this.#body.dataset.empty = options.whenEmpty ?? "Nothing here matches.";
    this.element.addEventListener("scroll", () => this.#draw());
    this.#body.addEventListener("click", (event) => this.#click(event));
    // Enter on a heading presses the heading.
    this.#head.addEventListener("keydown", (event) => {
      if (event.key === "Enter") event.stopPropagation();
    });
    this.#listenToKeys();
  }

  /**
   * Returns whether it took its folds from the state, as after Back or a link.
   * @param {Branch[]} roots
   */
  show(roots) {
    const { id } = this.#options;
    const spelled = id === "functions" ? "" : state[id];
    const isRestored = spelled !== this.#spelled;
    const followsCursor = isRestored || this.#scrollNearCursor() === this.element.scrollTop;
    this.#spelled = spelled;
    this.#arrange(roots);
    if (isRestored) ({ root: this.#folds, cursor: this.#cursorFold } = readFolds(spelled));
    this.#list();
    if (followsCursor) this.#scrollToCursor();
    return isRestored;
  }

  /** Puts its folds into the state. */
  save() {
    const { id } = this.#options;
    if (id === "functions") return;
    this.#spelled = spellFolds(this.#rows, this.#cursor);
    note({ [id]: this.#spelled });
  }

  /** Sets the columns, and sorts by one of them. @param {Branch[]} roots */
  #arrange(roots) {
    const { columns, label, usualOrder } = this.#options;
    const order = (/** @type {Branch} */ branch) => functionName(branch.function).toLowerCase();
    this.#columns = columns();
    const all = [...this.#columns, { heading: label, kind: "name", order }];
    const sorting = usualOrder ? sortRows(roots, all, usualOrder) : null;
    this.roots = sorting?.sorted ?? roots;
    const headings = all.map(({ heading, kind }, at) =>
      html(
        "div",
        { class: kind, role: "columnheader", "aria-sort": sorting?.directions[at] ?? undefined },
        usualOrder && heading ? sortButton(heading, usualOrder) : heading,
        !heading && html("span", { class: "for-screen-readers" }, "Amount"),
      ),
    );
    refill(this.#head, headings);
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
      e: () => {
        this.openHeaviest(this.#cursor);
        this.save();
      },
      ...actionKeys(() => this.#rows[this.#cursor]?.branch.function ?? 0),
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
    this.save();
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
    this.#cursor = clamp(index, 0, this.#rows.length - 1);
    const { branch, fold } = this.#rows[this.#cursor];
    this.#cursorFold = fold;
    this.#options.describe?.(branch);
    this.#scrollToCursor(!isByUser);
    if (!isByUser) return;
    this.save();
    this.#options.select?.(branch);
  }

  /** The nearest scroll position at which the cursor is in sight. */
  #scrollNearCursor() {
    const { scrollTop, clientHeight } = this.element;
    const top = this.#cursor * TREE_ROW;
    return clamp(scrollTop, Math.floor(top + 2.25 * TREE_ROW - clientHeight), top);
  }

  /** A jump to a row that is out of sight puts it in the middle, among its neighbours. */
  #scrollToCursor(isJump = true) {
    const { element } = this;
    const top = this.#cursor * TREE_ROW;
    const nearest = this.#scrollNearCursor();
    if (nearest !== element.scrollTop)
      element.scrollTop = isJump ? top - element.clientHeight / 2 + 2 * TREE_ROW : nearest;
    this.#draw();
  }

  /** @param {MouseEvent} event */
  #click({ target }) {
    const clicked = /** @type {HTMLElement} */ (target);
    const row = clicked.closest(".row");
    if (!row) return;
    const index = Number(row.ariaRowIndex) - 2;
    const callee = this.#rows[index].branch.function;
    // A click that brings the cursor to an open row, to act on it, leaves the row open.
    const mayClose = index === this.#cursor || clicked.matches(".twisty");
    this.#moveTo(index);
    if (clicked.matches(".link")) showFunction(callee);
    else if (clicked.matches("code, mark") && isGroupValue(callee)) keepValueOfRoot(callee);
    else if (!this.#setOpen(true) && mayClose) this.#setOpen(false);
  }

  /** If its row has gone, the cursor is on the nearest caller that is left. */
  #findCursor() {
    const chain = new Set();
    for (let fold = this.#cursorFold; fold; fold = fold.parent) chain.add(fold);
    let found = 0;
    this.#rows.forEach(({ fold }, index) => {
      if (chain.has(fold)) found = index;
    });
    return found;
  }

  #list() {
    /** @param {Branch[]} branches @param {Fold} parent @param {number} level */
    const rowsOf = (branches, parent, level) =>
      branches.map((branch) => ({ branch, fold: parent.child(branch.function), level })).reverse();
    const waiting = rowsOf(this.roots, this.#folds, 0);
    this.#rows = [];
    for (let row = waiting.pop(); row; row = waiting.pop()) {
      this.#rows.push(row);
      if (!row.fold.isOpen) continue;
      for (const child of rowsOf(row.branch.children, row.fold, row.level + 1)) waiting.push(child);
    }
    this.#cursor = this.#findCursor();
    this.#options.describe?.(this.#rows[this.#cursor]?.branch ?? null);
    // The old rows and their padding would keep a list that has shrunk as tall as it was.
    this.#body.style.paddingTop = "0";
    this.#body.replaceChildren();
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
    const cells = this.#columns.map(({ cell, kind }) =>
      html("div", { class: kind, role: "gridcell" }, cell(branch)),
    );
    const isLinked = !this.#options.select && isFrame(callee);
    const name = html(
      "div",
      { class: "name", role: "gridcell", style: `--level: ${level - outdent}` },
      !this.#options.select && html("span", { class: "twisty" }),
      html("i", { style: `background: ${branchColour(branch)}` }),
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

/** Those that the search leaves. @param {Branch[]} list */
function searched(list) {
  return list.filter((branch) => !state.search || searchedFunctions()[branch.function]);
}

/** A table above the line that describes its cursor. @param {TreeOptions} options */
function footedTree(options) {
  const foot = footLine();
  const table = new TreeTable({ ...options, describe: foot.show });
  return { table, panel: html("div", { class: "stacked" }, table.element, foot.element) };
}

/** @returns {View} */
function topDownView() {
  const { table, panel } = footedTree({
    id: "top-down",
    label: "Callers, then what they call",
    columns: () => treeColumns("Total", ownWeights),
  });
  const nextMatch = matchTour(topDown);
  const revealMatch = () => {
    const match = nextMatch();
    if (match) table.reveal(match.route);
    return match;
  };
  const open = () => revealMatch() ?? table.openHeaviest(0, 24);
  let shownSubject = "";
  return {
    panel,
    update() {
      const subject = `${treeSubject()} ${state.search}`;
      if (table.show(topDown().children)) {
        if (!state["top-down"]) open();
      } else if (subject !== shownSubject) {
        open();
        table.save();
      }
      shownSubject = subject;
    },
    showNextMatch: () => revealMatch() && table.save(),
  };
}

/** @returns {View} */
function bottomUpView() {
  const { table, panel } = footedTree({
    id: "bottom-up",
    label: "Functions, then their callers",
    columns: () => treeColumns("Self"),
  });
  const size = (/** @type {Branch} */ { weights }) => Math.abs(changeOf(weights));
  function update() {
    const roots = searched(bottomUp().children);
    table.show(isDifference ? roots.sort((a, b) => size(b) - size(a)) : roots);
  }
  return { panel, update };
}
