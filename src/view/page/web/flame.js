// The flame graph, with its root at the top. Only the rows in sight are drawn.

/** @param {string} text as `state.zoom` has it */
function readRoute(text) {
  return text ? text.split(".").map(Number) : [];
}

function flameLegend() {
  if (isDifference) {
    /** @type {[string, number][]} */
    const steps = [
      ["Gone", -1],
      ["Halved", -0.5],
      ["Same", 0],
      ["Doubled", 0.5],
      ["New", 1],
    ];
    return steps.map(([text, change]) => legendItem(text, changeColour(change)));
  }
  const present = new Set(data.functions.map(([, , kind]) => kind));
  return /** @type {Kind[]} */ (Object.keys(KINDS))
    .filter((kind) => present.has(kind) && kind !== "t")
    .map((kind) => legendItem(KINDS[kind].text, kindColour(kind)));
}

class FlameGraph {
  /** @type {Box[][]} */
  #rows = [];
  /** @type {?Box} */
  #hovered = null;
  /** The boxes and marks of the search, in any row. @type {Box[]} */
  #matches = [];
  #nextMatch = matchTour(() => this.#root(), widthSide);
  #canvas = html("canvas");
  #spacer = html("div", {}, this.#canvas);
  #scroller = html(
    "div",
    {
      id: "flame",
      class: "scroller",
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph",
    },
    this.#spacer,
  );
  #legend = html("span", { class: "legend" });
  #foot = footLine(this.#legend);
  #reset = button({ id: "reset-zoom" }, () => this.#zoomTo(this.#root()), "Reset zoom");
  #invert = button(
    { id: "invert", title: "Start from the functions that ran last" },
    () => go({ invert: state.invert ? "" : "1", zoom: "", cursor: "" }),
    "Invert",
  );
  #widths = segmented(
    "Widths",
    [
      {
        value: "before",
        text: "Widths before",
        help: "Widths from the first recording: shows what went",
      },
      { value: "", text: "after", help: "Widths from the second recording" },
    ],
    (widths) => go({ widths }),
  );

  tools = [this.#reset, isDifference && this.#widths.element, this.#invert];
  panel = html("div", { class: "stacked" }, this.#scroller, this.#foot.element);

  constructor() {
    const canvas = this.#canvas;
    this.#scroller.addEventListener("scroll", () => this.#draw());
    canvas.addEventListener("pointermove", (event) => this.#hover(event));
    canvas.addEventListener("pointerleave", () => this.#hover(null));
    canvas.addEventListener("click", (event) => this.#enter(this.#boxAt(event)));
    // The focus also goes when another tab takes its place, and by then its boxes are out of date.
    for (const name of ["focus", "blur"])
      this.#scroller.addEventListener(name, () => currentTab().view() === this && this.#draw());
    onKeys(this.#scroller, {
      ArrowUp: () => this.#moveTo(this.#current().parent),
      ArrowDown: () => this.#moveDown(),
      ArrowLeft: () => this.#moveAlong(-1),
      ArrowRight: () => this.#moveAlong(1),
      Enter: () => this.#enter(this.#boxOf(this.#current())),
      Escape: () => !!state.zoom && this.#zoomTo(this.#root()),
      ...actionKeys(() => this.#current().function),
    });
  }

  update() {
    const zoomed = this.#zoomed();
    this.#rows = layOutFlame(zoomed, this.#scroller.clientWidth);
    this.#matches = state.search ? this.#rows.flatMap((row) => row.filter(showsMatch)) : [];
    this.#spacer.style.height = `${this.#rows.length * FLAME_ROW}px`;
    // The canvas would keep a graph that has shrunk as tall as it was.
    this.#canvas.style.height = "0";
    this.#hovered = null;
    this.#reset.hidden = !zoomed.parent;
    this.#invert.setAttribute("aria-pressed", String(!!state.invert));
    this.#widths.show(widthSide() ? "" : "before");
    refill(this.#legend, flameLegend());
    this.#scrollForZoom();
    this.#scrollForSearch();
    this.#describe();
  }

  showNextMatch() {
    this.#leadTo(this.#nextMatch());
  }

  /** The calls above a zoomed box, or those that all paths share, could fill the screen. */
  #scrollForZoom = remembered(
    () => [state.invert, this.#zoomed().route.join(), treeSubject(), !this.#start().depth],
    () => {
      const { depth } = this.#start();
      this.#scroller.scrollTop = this.#isLow(depth) ? (depth - 3) * FLAME_ROW : 0;
      this.#scrollTo(this.#current());
    },
  );

  #scrollForSearch = remembered(
    () => [state.search],
    () => {
      const { scrollTop, clientHeight } = this.#scroller;
      const tops = this.#matches.map(({ branch }) => branch.depth * FLAME_ROW);
      const isInSight = (/** @type {number} */ top) =>
        top >= scrollTop && top + FLAME_ROW <= scrollTop + clientHeight;
      if (tops.length && !state.cursor && !tops.some(isInSight))
        this.#scroller.scrollTop = tops[0] - clientHeight / 2;
    },
  );

  /** @param {number} depth */
  #isLow(depth) {
    return depth * FLAME_ROW > this.#scroller.clientHeight / 2;
  }

  /** Where the cursor starts: on the zoomed box, or at the end of a long trunk. */
  #start() {
    const zoomed = this.#zoomed();
    if (zoomed.parent) return zoomed;
    const isTrunk = (/** @type {Box} */ { width }) => width > 0.9 * this.#rows[0][0].width;
    let fork = zoomed;
    for (const row of this.#rows.slice(1, -1)) {
      const box = row.find(isTrunk);
      if (!box) break;
      fork = box.branch;
    }
    return this.#isLow(fork.depth) ? fork : zoomed;
  }

  #root() {
    return state.invert ? bottomUp() : topDown();
  }

  #zoomed() {
    let branch = this.#root().follow(readRoute(state.zoom));
    while (branch.parent && !branch.weights[widthSide()]) branch = branch.parent;
    return branch;
  }

  /** @param {Branch} branch */
  #boxOf(branch) {
    return this.#rows[branch.depth]?.find((box) => box.branch === branch);
  }

  /** The branch that keys act on. */
  #current() {
    const branch = this.#root().follow(readRoute(state.cursor));
    // The root's route is empty, so a cursor that was moved there is spelled "0".
    return state.cursor && this.#boxOf(branch) ? branch : this.#start();
  }

  /** @param {Branch} branch */
  #zoomTo(branch) {
    go({ zoom: branch.route.join("."), cursor: "" });
  }

  /** @param {Box | undefined} box */
  #enter(box) {
    if (box?.isMark) this.#leadTo(matchesUnder(box.branch, widthSide()).next().value ?? null);
    else if (box && isGroupValue(box.branch.function)) keepValueOfRoot(box.branch.function);
    else if (box) this.#zoomTo(box.branch);
  }

  /** Puts the cursor on a branch, and zooms as little as lets its name be read. @param {?Branch} branch */
  #leadTo(branch) {
    const READABLE = 1 / 12;
    if (!branch) return;
    const side = widthSide();
    let zoomed = branch;
    while (zoomed.parent && branch.weights[side] >= READABLE * zoomed.parent.weights[side])
      zoomed = zoomed.parent;
    go({ zoom: zoomed.route.join("."), cursor: branch.route.join(".") });
    this.#moveTo(branch);
  }

  /** @param {Branch} branch */
  #scrollTo({ depth }) {
    const scroller = this.#scroller;
    const top = depth * FLAME_ROW;
    scroller.scrollTop = clamp(
      scroller.scrollTop,
      top + 2 * FLAME_ROW - scroller.clientHeight,
      top,
    );
  }

  /** @param {Branch | null | undefined} branch */
  #moveTo(branch) {
    if (!branch) return;
    note({ cursor: branch.route.join(".") || "0" });
    this.#scrollTo(branch);
    this.#describe();
  }

  #moveDown() {
    const current = this.#current();
    this.#moveTo(
      this.#rows[current.depth + 1]?.find(({ branch }) => branch.parent === current)?.branch,
    );
  }

  /** @param {number} step */
  #moveAlong(step) {
    const current = this.#current();
    const row = this.#rows[current.depth] ?? [];
    this.#moveTo(row[row.findIndex(({ branch }) => branch === current) + step]?.branch);
  }

  /** @param {MouseEvent} event */
  #boxAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / FLAME_ROW)] ?? [];
    const under = row.filter(({ left, width, isMark }) => {
      const slack = isMark ? MATCH_MARK : 0;
      return offsetX >= left - slack && offsetX < left + width + slack;
    });
    return under.find(({ isMark }) => isMark) ?? under.at(0);
  }

  /** @param {?PointerEvent} event */
  #hover(event) {
    const box = (event && this.#boxAt(event)) ?? null;
    if (event && box) {
      const { branch, isMark } = box;
      const name = html("h3", {}, functionName(branch.function));
      const place = html("p", {}, functionPlace(branch.function));
      const hint = isMark && html("p", {}, "Too narrow to see. Click to zoom in on the match.");
      tooltip.show(event, name, place, factList(branchFacts(branch)), hint);
    } else {
      tooltip.hide();
    }
    if (box === this.#hovered) return;
    this.#hovered = box;
    this.#canvas.style.cursor = box ? "pointer" : "";
    this.#draw();
  }

  #describe() {
    this.#foot.show(this.#current());
    this.#draw();
  }

  #draw() {
    const { clientWidth: width, clientHeight, scrollTop } = this.#scroller;
    const height = Math.min(clientHeight, this.#rows.length * FLAME_ROW);
    const canvas = this.#canvas;
    const pen = penOf(canvas);
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.style.height = `${height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(0, -scrollTop);
    pen.font = `12px ${styled("mono")}`;
    pen.textBaseline = "middle";
    const current = this.#current();
    const showsCursor = current.parent || this.#scroller.matches(":focus-visible");
    const style = {
      letter: pen.measureText("m").width,
      ink: styled("ink"),
      found: styled("found"),
      outlined: [this.#hovered?.branch ?? null, showsCursor ? current : null],
    };
    const zoomDepth = this.#zoomed().depth;
    const first = Math.floor(scrollTop / FLAME_ROW);
    for (const row of this.#rows.slice(first, first + height / FLAME_ROW + 2)) {
      for (const box of row)
        if (!box.isMark) drawBox(pen, box, box.branch.depth < zoomDepth, style);
    }
    pen.globalAlpha = 1;
    pen.fillStyle = styled("found-mark");
    for (const { branch, left, width: length, isMark } of this.#matches) {
      const x = Math.round(left);
      if (isMark) pen.fillRect(x, branch.depth * FLAME_ROW, length, FLAME_ROW - 1);
      // Along the top edge, so that matches in rows out of sight show too.
      if (branch.depth >= zoomDepth) pen.fillRect(x, scrollTop, length, MATCH_MARK);
    }
  }
}
