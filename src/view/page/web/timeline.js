// A lane for each thread, under the chosen weight's course over time. Dragging selects a range.

/** From the bottom of a lane up. */
const THREAD_STATES = {
  running: "Running",
  preempted: "Preempted",
  runnable: "Runnable",
  io: "On I/O",
  ioOrRunnable: "On I/O or runnable",
  asleepOrRunnable: "Asleep or runnable",
  asleep: "Asleep",
  waiting: "Waiting",
  unknown: "Unknown",
};
/** @type {Record<string, string>} */
const TRACK_NAMES = { ...THREAD_STATES, syscall: "In a system call" };

/** @param {number} slice */
function spellSliceTime(slice) {
  return spellRoughly(slice * data.timeline.sliceLength, "time", 4);
}

/** On the recording's clock, as `--time` takes it. @param {SliceRange} range */
function spellTimeOption(range) {
  const SECOND = 1000000000n;
  const { start, sliceLength } = data.timeline;
  const ends = range.map((slice) => BigInt(start) + BigInt(slice) * BigInt(sliceLength));
  return `--time ${ends.map((end) => `${end / SECOND}.${String(end % SECOND).padStart(9, "0")}`)}`;
}

/** @param {Series | undefined} series */
function slicesOf(series) {
  return addSeries(new Float64Array(data.timeline.slices), series ?? []);
}

/** The chosen weight in each slice, for all lanes together and for each. */
const courses = remembered(
  () => [rowFates()],
  () => {
    const all = slicesOf([]);
    const byLane = data.timeline.lanes.map(() => slicesOf([]));
    for (const row of keptRows(currentProfile().tallies[0])) {
      addSeries(all, row, 2);
      addSeries(byLane[row[1]], row, 2);
    }
    return { all, byLane, highest: largest(byLane.map(largest)) };
  },
);

/**
 * Clears a canvas, and returns what stacks bars on it between two heights.
 * @param {HTMLCanvasElement} canvas
 */
function barPainter(canvas) {
  const { slices } = data.timeline;
  const width = Math.ceil((canvas.clientWidth * devicePixelRatio) / slices);
  canvas.width = slices * width;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = penOf(canvas);
  /** @param {[string, Float64Array][]} layers colours and values @param {number} full */
  return (layers, full, top = 0, bottom = 1) => {
    const scale = shareOf(canvas.height * (bottom - top), full);
    const floors = new Float64Array(slices).fill(Math.round(canvas.height * bottom));
    for (const [colour, values] of layers) {
      pen.fillStyle = styled(colour);
      values.forEach((value, slice) => {
        if (!value) return;
        floors[slice] -= value * scale;
        // A trace of something must not look like nothing.
        const height = Math.max(value * scale, layers.length > 1 ? 0 : 1);
        pen.fillRect(slice * width, floors[slice] + value * scale - height, width, height);
      });
    }
  };
}

/** @param {Float64Array[]} parts */
function sumOfSlices(parts) {
  const total = slicesOf([]);
  for (const part of parts) part.forEach((value, slice) => (total[slice] += value));
  return total;
}

/** One track of some lanes together. @param {number[]} lanes @param {string} name */
function trackOf(lanes, name) {
  const total = slicesOf([]);
  for (const lane of lanes) addSeries(total, data.timeline.lanes[lane].tracks[name] ?? []);
  return total;
}

/** A row of several threads is full where most of them were alive. */
function drawLanes(/** @type {HTMLCanvasElement} */ canvas, /** @type {number[]} */ lanes) {
  const paint = barPainter(canvas);
  const has = (/** @type {string} */ name) =>
    lanes.some((lane) => data.timeline.lanes[lane].tracks[name]);
  /** @type {[string, Float64Array][]} */
  const states = Object.keys(THREAD_STATES)
    .filter(has)
    .map((name) => [name, trackOf(lanes, name)]);
  const calls = trackOf(lanes, "syscall");
  const alive = sumOfSlices(states.map(([, values]) => values));
  const full = Math.max(data.timeline.sliceLength, largest(alive), largest(calls));
  const bottom = has("syscall") ? 0.72 : 1;
  if (states.length) {
    paint(states, full, 0, bottom);
  } else {
    const course = sumOfSlices(lanes.map((lane) => courses().byLane[lane]));
    paint([["course", course]], Math.max(courses().highest, largest(course)), 0, bottom);
  }
  paint([["syscall", calls]], full, 0.78, 1);
}

/** @param {number[]} lanes @param {number} slice @returns {Fact[]} */
function sliceFacts(lanes, slice) {
  const { weight, unit } = currentProfile();
  const isOneThread = lanes.length === 1 && data.timeline.lanes[lanes[0]].threads === 1;
  /** @type {Fact[]} */
  const facts = Object.entries(TRACK_NAMES).map(([name, text]) => {
    const share = trackOf(lanes, name)[slice] / data.timeline.sliceLength;
    const threads = spellSeveral(Number(share.toPrecision(2)), "thread");
    return [text, share > 0 && (isOneThread ? spellShare(share) : threads)];
  });
  const amount = sum(lanes.map((lane) => courses().byLane[lane][slice]));
  return [[weight, spellAmount(amount, unit)], ...facts];
}

/** @param {Child} label @param {Child} track @param {Child} amount */
function laneRow(label, track, amount, kind = "") {
  const cells = [label, html("div", { class: "track" }, track), html("span", {}, amount)];
  return html("div", { class: `lane ${kind}` }, ...cells);
}

/** A row of the list, which sums more lanes while it is folded. */
class LaneView {
  canvas = html("canvas");
  /** What the canvas was last drawn for. @type {unknown} */
  drawn = null;
  #amount = html("span");
  #count = html("small");
  #name;
  #fold;

  /** @param {LaneRow} row */
  constructor(row) {
    const { id, name, number, lane, children } = row.node;
    const fold = () => foldNode(this.row.node, !this.row.isOpen);
    const choose = () => go({ thread: currentLane() === lane ? "" : String(lane) });
    const text = [`${name} `, number && html("small", {}, number)];
    this.row = row;
    this.#name = button({ id: `lane-${id}` }, () => (this.#isThread() ? choose : fold)(), ...text);
    this.#fold =
      children.length > 0 &&
      button({ id: `fold-${id}`, class: "fold", "aria-label": `Under ${this.title()}` }, fold);
    const label = html("div", { style: `--depth: ${row.depth}` }, this.#fold, this.#name);
    if (this.#fold) label.append(this.#count);
    if (lane >= 0) this.canvas.dataset.lane = String(lane);
    this.element = laneRow(label, this.canvas, this.#amount);
    this.element.dataset.row = id;
    /** @param {1 | -1} step */
    const stepBy = (step) => () => {
      const wait = waitAfter(this.row.lanes, step);
      return !!wait && openSpan(wait, {}, !!state.span);
    };
    onKeys(this.element, { ArrowLeft: stepBy(-1), ArrowRight: stepBy(1) });
  }

  middle() {
    return this.element.offsetTop + this.element.offsetHeight / 2;
  }

  title() {
    return `${this.row.node.name} ${this.row.node.number}`.trim();
  }

  /** @param {LaneRow} row */
  update(row) {
    const { node, isOpen, lanes } = row;
    const chosen = currentLane();
    const amount = sum(lanes.map((lane) => selection()[0].byLane[lane]));
    if (String(lanes) !== String(this.row.lanes)) this.drawn = null;
    this.row = row;
    if (this.#fold) this.#fold.ariaExpanded = String(isOpen);
    const action = this.#isThread() ? "Show only" : isOpen ? "Fold" : "Unfold";
    this.#name.title = `${action} ${this.title()}\n${node.command}`.trim();
    this.#name.ariaPressed = this.#isThread() ? String(node.lane === chosen) : null;
    this.#count.textContent = !isOpen && node.own.length ? `+${node.all.length - 1}` : "";
    this.element.classList.toggle("dimmed", chosen >= 0 && !lanes.includes(chosen));
    refill(this.#amount, [
      html("data", { value: amount }, spellRoughly(amount, currentProfile().unit)),
    ]);
  }

  #isThread() {
    return this.row.node.lane >= 0 && this.row.lanes.length === 1;
  }
}

/** @implements {View} */
class Timeline {
  /** By their nodes and depths. @type {Map<string, LaneView>} */
  #made = new Map();
  /** From the top. @type {LaneView[]} */
  #shown = [];
  #overview = html("canvas", { "data-lane": -1 });
  #strip = html("canvas");
  #pathLength = html("span");
  #pathRow = laneRow(
    html("span", {}, "Critical path", data.timeline.pathGrain > 0 && html("small", {}, " summed")),
    this.#strip,
    this.#pathLength,
    "strip",
  );
  #head = html("div", { class: "head" });
  #list = html("div");
  #marks = svg("svg", { class: "marks", "aria-hidden": "true" });
  #pointed = svg("svg", { class: "marks", "aria-hidden": "true" });
  #content = html("div", { class: "lanes" });
  #scroller = html("div", { class: "scroller" }, this.#content);
  /** @type {RangePicker} */
  #picker = new RangePicker(this.#content, (press) => this.#click(press));
  #hint = html("span", { class: "hint", role: "status" });
  #pathButton = button(
    { id: "show-path", class: "link" },
    () => go({ path: showsPath() ? "hidden" : "shown" }),
    "Critical path",
  );
  #sizeButton = button({ id: "taller", class: "link" }, () =>
    go({ timeline: this.#size() === "tall" ? "" : "tall" }, { isSmallStep: true }),
  );
  /** A lone thread with no states would only repeat the overview. */
  #isRepeat =
    data.timeline.lanes.length === 1 && !Object.keys(data.timeline.lanes[0].tracks).length;
  /** A new object whenever the canvases are out of date. */
  #looks = remembered(
    () => [courses(), isDark(), this.#content.clientWidth, showsPath()],
    () => {
      barPainter(this.#overview)([["course", courses().all]], largest(courses().all));
      if (showsPath()) drawPathStrip(this.#strip);
      return {};
    },
  );

  constructor() {
    const { slices, sliceLength, lanes, processes } = data.timeline;
    const all = html("span", {}, this.#isRepeat ? laneName(lanes[0]) : "All threads");
    const legend = Object.entries(TRACK_NAMES)
      .filter(([name]) => lanes.some(({ tracks }) => tracks[name]))
      .map(([name, text]) => legendItem(text, `var(--${name})`));
    const isTree = processes.length > 1;
    this.#head.append(
      laneRow(html("span"), timeTicks(slices * sliceLength), "", "axis"),
      laneRow(all, this.#overview, "", "overview"),
      this.#pathRow,
    );
    this.#content.append(this.#head, this.#picker.element, this.#list, this.#marks, this.#pointed);
    this.#pathButton.hidden = !hasPath;
    this.panel = html(
      "section",
      { id: "timeline", class: isTree ? "card tree" : "card", "aria-label": "Timeline" },
      this.#scroller,
      html("footer", {}, this.#hint, ...legend, this.#pathButton, this.#sizeButton),
    );
    this.#scroller.addEventListener("scroll", () => this.#drawVisible());
    this.#content.addEventListener("pointerleave", () => {
      tooltip.hide();
      this.#pointAt();
    });
    this.#content.addEventListener("pointermove", (event) => this.#describe(event));
  }

  update = () => {
    const scroller = this.#scroller;
    this.panel.dataset.size = this.#size();
    this.#pathRow.hidden = !showsPath();
    this.#pathButton.ariaPressed = String(showsPath());
    refill(this.#pathLength, [
      html("data", { value: pathLength() }, spellRoughly(pathLength(), "time")),
    ]);
    this.#say("");
    this.#listRows();
    this.#picker.show();
    this.#sizeButton.textContent = this.#size() === "tall" ? "Shorter" : "Taller";
    this.#drawMarks();
    this.#sizeButton.hidden = !state.timeline && scroller.scrollHeight <= scroller.clientHeight;
    this.#scrollToWanted();
    this.#drawVisible();
  };

  /** It grows by itself while it is what is being read. */
  #size() {
    if (state.timeline === "tall") return "tall";
    if (currentSpan()) return "shared";
    return showsPath() && currentProfile().weight.startsWith("critical-path") ? "roomy" : "short";
  }

  /** In place of the usual hint, until the next change. @param {string} text */
  #say(text) {
    const step = spellRoughly(data.timeline.sliceLength, "time");
    const click = data.waits.rows.length ? "Click a wait to see what ended it. " : "";
    const wanted = text || `${click}Drag to select a range, in steps of ${step}`;
    if (this.#hint.textContent !== wanted) this.#hint.textContent = this.#hint.title = wanted;
    this.panel.classList.toggle("saying", !!text);
  }

  /** The lanes of the chosen span and its waker, and the one with most of the answer's chosen line. */
  #wantedLanes() {
    const [span, [{ byLane, total }]] = [currentSpan(), selection()];
    const chief = markedPiece() ? byLane.findIndex((weight) => weight > total[0] / 2) : -1;
    return [span?.lane ?? -1, wakerOf(span)?.wakeup.lane ?? -1, chief].filter((lane) => lane >= 0);
  }

  /** The span's own row comes last, so it wins if both do not fit. */
  #scrollToWanted = remembered(
    () => [state.span, state.line],
    () => {
      const [scroller, byLane] = [this.#scroller, this.#viewsByLane()];
      for (const lane of this.#wantedLanes().reverse()) {
        if (!byLane[lane]) continue;
        const { offsetTop, offsetHeight } = byLane[lane].element;
        const least = offsetTop + offsetHeight - scroller.clientHeight;
        scroller.scrollTop = clamp(scroller.scrollTop, least, offsetTop - this.#head.offsetHeight);
      }
    },
  );

  /** The row under the pointer, and its wait there. @param {PointerEvent} event */
  #under(event) {
    const REACH_PIXELS = 4;
    const { slices, sliceLength } = data.timeline;
    const view = this.#shown.find(({ canvas }) =>
      canvas.parentElement?.contains(/** @type {Node} */ (event.target)),
    );
    const time = this.#picker.positionOf(event) * sliceLength;
    const reach = view ? (REACH_PIXELS * slices * sliceLength) / view.canvas.clientWidth : 0;
    return { view, time, wait: view && waitNear(view.row.lanes, time, reach) };
  }

  /** @param {PointerEvent} press */
  #click(press) {
    const { view, wait } = this.#under(press);
    if (wait) openSpan(wait);
    else if (view && data.waits.rows.length) this.#say(noWaitText());
    return !!wait;
  }

  /** Outlines what a click would open. @param {LaneView} [view] @param {Span} [wait] */
  #pointAt(view, wait) {
    refill(this.#pointed, [view && wait && spanOutline(wait, view.middle(), "pointed")]);
    this.#content.classList.toggle("pointing", !!wait);
  }

  #listRows() {
    const wanted = [currentLane(), ...this.#wantedLanes()];
    const isShown = (/** @type {number} */ lane) => wanted.includes(lane) || !isLaneHidden(lane);
    const rows = this.#isRepeat
      ? []
      : laneRows(wanted).filter(({ node }) => node.all.some(isShown));
    const views = rows.map((row) => {
      const key = `${row.node.id} ${row.node.name} ${row.depth}`;
      const view = this.#made.get(key) ?? new LaneView(row);
      this.#made.set(key, view);
      view.update(row);
      return view;
    });
    if (views.length !== this.#shown.length || views.some((view, at) => view !== this.#shown[at])) {
      refill(
        this.#list,
        views.map(({ element }) => element),
      );
    }
    this.#shown = views;
  }

  /** For each lane, the innermost row that has it. */
  #viewsByLane() {
    /** @type {LaneView[]} */
    const byLane = [];
    for (const view of this.#shown) for (const lane of view.row.lanes) byLane[lane] = view;
    return byLane;
  }

  #drawMarks() {
    const heights = this.#viewsByLane().map((view) => view.middle());
    const span = currentSpan();
    const wakeup = wakerOf(span)?.wakeup;
    // A lone thread has no row but the overview.
    const heightOf = (/** @type {number} */ lane) =>
      heights[lane] ?? this.#overview.offsetTop + this.#overview.offsetHeight / 2;
    this.#marks.classList.toggle("over-head", this.#isRepeat);
    refill(this.#marks, [
      showsPath() && pathLines(heights),
      span && spanOutline(span, heightOf(span.lane), "chosen"),
      span && wakeup && wakeupArrow(wakeup.start, heightOf(wakeup.lane), heightOf(span.lane)),
    ]);
    this.#pointAt();
  }

  #drawVisible() {
    const looks = this.#looks();
    const { top, bottom } = this.#scroller.getBoundingClientRect();
    const stale = this.#shown.filter(({ canvas, drawn }) => {
      const box = canvas.getBoundingClientRect();
      return drawn !== looks && box.bottom > top && box.top < bottom;
    });
    for (const view of stale) {
      drawLanes(view.canvas, view.row.lanes);
      view.drawn = looks;
    }
  }

  /** @param {PointerEvent} event */
  #describe(event) {
    const { slices, sliceLength, lanes, pathGrain } = data.timeline;
    const { view, time, wait } = this.#under(event);
    const slice = Math.min(Math.floor(time / sliceLength), slices - 1);
    const step = event.target === this.#strip && pathStepAt(time);
    this.#pointAt(view, wait);
    /** @param {string} name @param {Fact[]} facts */
    const show = (name, facts) =>
      tooltip.show(
        event,
        html("h3", {}, name),
        html("p", {}, `at ${spellSliceTime(slice)}`),
        factList(facts),
      );
    if (view) {
      show(view.title(), [
        ["Command", view.row.node.command],
        ...sliceFacts(view.row.lanes, slice),
        ["Click to open", wait && `a wait of ${spellWait(wait)}`],
      ]);
    } else if (event.target === this.#overview) {
      const { weight, unit } = currentProfile();
      show("All threads", [[weight, spellAmount(courses().all[slice], unit)]]);
    } else if (step) {
      show(laneName(lanes[step[0]]), [
        ["On the critical path for", spellAmount(step[2], "time")],
        ["Quick hand-overs are summed over", pathGrain > 0 && spellRoughly(pathGrain, "time")],
      ]);
    } else {
      tooltip.hide();
    }
  }
}
