// The flame graph, with its root at the top. Only the rows in sight are drawn.

const FLAME_ROW = 20;

/** @typedef {{branch: Branch, left: number, width: number}} Box */

/** The recording whose weights are the widths. */
function widthSide() {
  return state.widths === "before" ? 0 : AFTER;
}

/** The boxes of each row: the zoomed branch's parents, itself, and all that is wide enough to see. */
function layOutFlame(/** @type {Branch} */ zoomed, /** @type {number} */ fullWidth) {
  const NARROWEST = 1;
  const side = widthSide();
  const scale = shareOf(fullWidth, zoomed.weights[side]);
  /** @type {Box[][]} */
  const rows = [];
  for (let branch = /** @type {?Branch} */ (zoomed); branch; branch = branch.parent) {
    rows.push([{ branch, left: 0, width: fullWidth }]);
  }
  rows.reverse();
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (let { branch: parent, left } of rows[rows.length - 1]) {
      for (const branch of parent.children) {
        const width = branch.weights[side] * scale;
        if (width >= NARROWEST) row.push({ branch, left, width });
        left += width;
      }
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}

/** @param {Branch} branch */
function boxColour(branch) {
  if (!isDifference) return functionColour(branch.function);
  const [before, after] = compared(branch.weights);
  return changeColour(shareOf(after - before, Math.max(before, after)));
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

/** @param {number} index */
function showFunction(index) {
  if (data.functions[index][2] !== "t")
    go({ view: "functions", function: String(index), search: "" });
}

class FlameGraph {
  /** @type {Box[][]} */
  #rows = [];
  /** @type {?Branch} */
  #hovered = null;
  /** The route of the branch that keys act on. @type {number[]} */
  #cursor = [];
  #shownZoom = "";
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
  #status = html("div", { class: "status", "aria-live": "polite" });
  #open = button(
    { class: "link" },
    () => showFunction(this.#current().function),
    "Callers and callees",
  );
  #legend = html("span", { class: "legend" });
  #reset = button({ id: "reset-zoom" }, () => go({ zoom: "" }), "Reset zoom");
  #invert = button(
    { id: "invert", title: "Start from the functions that ran last" },
    () => go({ invert: state.invert ? "" : "1", zoom: "" }),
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
  panel = html(
    "div",
    { class: "stacked" },
    this.#scroller,
    html("footer", {}, this.#status, this.#open, this.#legend),
  );

  constructor() {
    const canvas = this.#canvas;
    this.#scroller.addEventListener("scroll", () => this.#draw());
    canvas.addEventListener("pointermove", (event) => this.#hover(event));
    canvas.addEventListener("pointerleave", () => this.#hover(null));
    canvas.addEventListener("click", (event) => this.#zoomTo(this.#branchAt(event)));
    for (const name of ["focus", "blur"]) this.#scroller.addEventListener(name, () => this.#draw());
    onKeys(this.#scroller, {
      ArrowUp: () => this.#moveTo(this.#current().parent),
      ArrowDown: () => this.#moveDown(),
      ArrowLeft: () => this.#moveAlong(-1),
      ArrowRight: () => this.#moveAlong(1),
      Enter: () => this.#zoomTo(this.#current()),
      Escape: () => !!state.zoom && go({ zoom: "" }),
      c: () => showFunction(this.#current().function),
    });
  }

  update() {
    const zoomed = this.#zoomed();
    const zoom = `${state.invert}/${state.zoom}`;
    this.#rows = layOutFlame(zoomed, this.#scroller.clientWidth);
    this.#spacer.style.height = `${this.#rows.length * FLAME_ROW}px`;
    this.#hovered = null;
    this.#reset.hidden = !zoomed.parent;
    this.#invert.setAttribute("aria-pressed", String(!!state.invert));
    this.#widths.show(widthSide() ? "" : "before");
    refill(this.#legend, flameLegend());
    if (zoom === this.#shownZoom) {
      this.#describe();
    } else {
      this.#shownZoom = zoom;
      this.#cursor = zoomed.route;
      this.#scrollPastTrunk(zoomed);
      this.#describe();
    }
  }

  /** The calls above a zoomed box, or those that all paths share, could fill the screen. */
  #scrollPastTrunk(/** @type {Branch} */ zoomed) {
    const scroller = this.#scroller;
    const full = scroller.clientWidth;
    let fork = zoomed.depth;
    while (
      !zoomed.parent &&
      this.#rows[fork + 2] &&
      this.#rows[fork + 1].some(({ width }) => width > 0.9 * full)
    )
      fork++;
    const isLow = fork * FLAME_ROW > scroller.clientHeight / 2;
    scroller.scrollTop = isLow ? (fork - 3) * FLAME_ROW : 0;
  }

  #root() {
    return state.invert ? bottomUp() : topDown();
  }

  #zoomed() {
    let branch = this.#root().follow(state.zoom ? state.zoom.split(".").map(Number) : []);
    while (branch.parent && !branch.weights[widthSide()]) branch = branch.parent;
    return branch;
  }

  #current() {
    return this.#root().follow(this.#cursor);
  }

  /** @param {?Branch} branch */
  #zoomTo(branch) {
    if (branch) go({ zoom: branch.route.join(".") });
  }

  /** @param {Branch | null | undefined} branch */
  #moveTo(branch) {
    if (!branch) return;
    const scroller = this.#scroller;
    const top = branch.depth * FLAME_ROW;
    this.#cursor = branch.route;
    scroller.scrollTop = clamp(
      scroller.scrollTop,
      top + 2 * FLAME_ROW - scroller.clientHeight,
      top,
    );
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
  #branchAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / FLAME_ROW)];
    return (
      row?.find(({ left, width }) => offsetX >= left && offsetX < left + width)?.branch ?? null
    );
  }

  /** @param {?PointerEvent} event */
  #hover(event) {
    const branch = event && this.#branchAt(event);
    if (event && branch) {
      const name = html("h3", {}, functionName(branch.function));
      const place = html("p", {}, functionPlace(branch.function));
      tooltip.show(event, name, place, factList(branchFacts(branch)));
    } else {
      tooltip.hide();
    }
    if (branch === this.#hovered) return;
    this.#hovered = branch;
    this.#canvas.style.cursor = branch ? "pointer" : "";
    this.#draw();
  }

  #describe() {
    const branch = this.#current();
    const name = html("code", {}, functionName(branch.function));
    refill(this.#status, [name, factList(branchFacts(branch))]);
    this.#open.hidden = data.functions[branch.function][2] === "t";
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
    const style = {
      letter: pen.measureText("m").width,
      ink: styled("ink"),
      found: styled("found"),
      outlined: [this.#hovered, this.#scroller.matches(":focus-visible") ? this.#current() : null],
    };
    const zoomDepth = this.#zoomed().depth;
    const first = Math.floor(scrollTop / FLAME_ROW);
    for (const row of this.#rows.slice(first, first + height / FLAME_ROW + 2)) {
      for (const box of row) drawBox(pen, box, box.branch.depth < zoomDepth, style);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Box} box @param {boolean} isAboveZoom
 * @param {{letter: number, ink: string, found: string, outlined: (?Branch)[]}} style
 */
function drawBox(pen, { branch, left, width }, isAboveZoom, style) {
  const PADDING = 5;
  const isFound = searchedFunctions()[branch.function];
  const isFaint = !isFound && (isAboveZoom || !!state.search);
  const [x, y] = [Math.round(left), branch.depth * FLAME_ROW];
  const drawnWidth = Math.max(1, Math.round(left + width) - x - 1);
  pen.globalAlpha = isFaint ? 0.4 : 1;
  pen.fillStyle = isFound ? style.found : boxColour(branch);
  pen.beginPath();
  pen.roundRect(x, y, drawnWidth, FLAME_ROW - 1, drawnWidth > 8 ? 3 : 0);
  pen.fill();
  pen.globalAlpha = isFaint ? 0.7 : 1;
  pen.fillStyle = pen.strokeStyle = style.ink;
  if (style.outlined.includes(branch))
    pen.strokeRect(x + 0.5, y + 0.5, drawnWidth - 1, FLAME_ROW - 2);
  const room = drawnWidth - 2 * PADDING;
  const letters = Math.floor(room / style.letter);
  if (letters < 3) return;
  const name = functionName(branch.function);
  const text = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
  pen.fillText(text, x + PADDING, y + FLAME_ROW / 2, room);
}
