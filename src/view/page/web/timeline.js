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

/** @param {Lane} lane */
function laneName({ name, tid, threads }) {
  return threads > 1 ? `${spellCount(threads)} other threads` : `${name} ${tid}`;
}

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
  () => [currentProfile()],
  () => {
    const all = slicesOf([]);
    const byLane = data.timeline.lanes.map(() => slicesOf([]));
    for (const row of currentProfile().tallies[0].rows) {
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

/** @param {HTMLCanvasElement} canvas @param {number} index */
function drawLane(canvas, index) {
  const { tracks, threads } = data.timeline.lanes[index];
  const paint = barPainter(canvas);
  const full = data.timeline.sliceLength * threads;
  const states = Object.keys(THREAD_STATES).filter((name) => tracks[name]);
  const bottom = tracks.syscall ? 0.72 : 1;
  if (states.length) {
    const layer = (/** @type {string} */ name) =>
      /** @type {[string, Float64Array]} */ ([name, slicesOf(tracks[name])]);
    paint(states.map(layer), full, 0, bottom);
  } else {
    paint([["course", courses().byLane[index]]], courses().highest, 0, bottom);
  }
  if (tracks.syscall) paint([["syscall", slicesOf(tracks.syscall)]], full, 0.78, 1);
}

/** @param {number} index of a lane, or -1 @param {number} slice @returns {Fact[]} */
function sliceFacts(index, slice) {
  const { weight, unit } = currentProfile();
  const course = index < 0 ? courses().all : courses().byLane[index];
  const { tracks = {}, threads = 1 } = data.timeline.lanes[index] ?? {};
  /** @type {Fact[]} */
  const facts = Object.entries(TRACK_NAMES).map(([name, text]) => {
    const share = slicesOf(tracks[name])[slice] / (data.timeline.sliceLength * threads);
    return [text, share > 0 && spellShare(share)];
  });
  return [[weight, spellAmount(course[slice], unit)], ...facts];
}

class RangePicker {
  /** The end that stays put during a drag, or -1. */
  #anchor = -1;
  #window = html("div", { class: "window" });
  #handles = [this.#handle(0, "Start of the range"), this.#handle(1, "End of the range")];
  element = html("div", { class: "picker" }, this.#window, ...this.#handles);

  /** @param {HTMLElement} surface takes the drags */
  constructor(surface) {
    surface.addEventListener("pointerdown", (event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      if (event.button || !target.closest(".track, .handle")) return;
      const end = this.#handles.findIndex((handle) => handle === target);
      this.#anchor = end < 0 ? this.#edgeAt(event) : this.#range()[1 - end];
      surface.setPointerCapture(event.pointerId);
    });
    surface.addEventListener("pointermove", (event) => {
      if (this.#anchor >= 0) this.show(this.#dragged(event));
    });
    surface.addEventListener("pointerup", (event) => {
      if (this.#anchor < 0) return;
      const range = this.#dragged(event);
      this.#anchor = -1;
      this.#choose(range, false);
    });
    surface.addEventListener("pointercancel", () => {
      this.#anchor = -1;
      this.show();
    });
  }

  /** In slices, with a fraction. @param {PointerEvent} event */
  positionOf({ clientX }) {
    const { left, width } = this.element.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1) * data.timeline.slices;
  }

  show([from, to] = this.#range()) {
    const { slices } = data.timeline;
    this.element.style.setProperty("--from", `${(100 * from) / slices}%`);
    this.element.style.setProperty("--to", `${(100 * to) / slices}%`);
    this.#window.hidden = to - from === slices || to === from;
    [from, to].forEach((slice, end) => {
      const value = { "aria-valuenow": slice, "aria-valuetext": spellSliceTime(slice) };
      furnish(this.#handles[end], value, []);
    });
  }

  /** @returns {SliceRange} */
  #range() {
    return currentRange() ?? [0, data.timeline.slices];
  }

  /** @param {PointerEvent} event */
  #edgeAt(event) {
    return Math.round(this.positionOf(event));
  }

  /** @param {PointerEvent} event @returns {SliceRange} */
  #dragged(event) {
    const edge = this.#edgeAt(event);
    return [Math.min(edge, this.#anchor), Math.max(edge, this.#anchor)];
  }

  /** @param {SliceRange} range @param {boolean} isSmallStep */
  #choose([from, to], isSmallStep) {
    const isAll = from === to || to - from === data.timeline.slices;
    go({ range: isAll ? "" : `${from}-${to}` }, { isSmallStep });
  }

  /** @param {number} end @param {string} label */
  #handle(end, label) {
    const { slices } = data.timeline;
    const handle = html("div", {
      class: `handle ${end ? "to" : "from"}`,
      role: "slider",
      tabindex: 0,
      "aria-label": label,
      "aria-valuemin": 0,
      "aria-valuemax": slices,
    });
    const move = (/** @type {number} */ steps) => (/** @type {KeyboardEvent} */ event) => {
      const range = this.#range();
      const wanted = range[end] + steps * (event.shiftKey ? 1 : Math.ceil(slices / 50));
      range[end] = end ? clamp(wanted, range[0] + 1, slices) : clamp(wanted, 0, range[1] - 1);
      this.#choose(range, true);
    };
    onKeys(handle, {
      ArrowLeft: move(-1),
      ArrowRight: move(1),
      Home: move(-slices),
      End: move(slices),
      Escape: () => go({ range: "" }),
    });
    return handle;
  }
}

/** @param {Child} label @param {Child} track @param {Child} amount */
function laneRow(label, track, amount, kind = "") {
  const cells = [label, html("div", { class: "track" }, track), html("span", {}, amount)];
  return html("div", { class: `lane ${kind}` }, ...cells);
}

/** @param {Lane} lane @param {number} index */
function threadLane(lane, index) {
  const choose = () => go({ thread: currentLane() === index ? "" : String(index) });
  const [canvas, amount] = [html("canvas", { "data-lane": index }), html("span")];
  const name =
    lane.threads > 1 ? [laneName(lane)] : [`${lane.name} `, html("small", {}, `${lane.tid}`)];
  const label = button({ title: `Show only ${laneName(lane)}` }, choose, ...name);
  return { index, label, canvas, amount, row: laneRow(label, canvas, amount), isStale: true };
}

/** @returns {View} */
function timelineView() {
  const { slices, sliceLength, lanes } = data.timeline;
  const overview = html("canvas", { "data-lane": -1 });
  // A lone thread with no states would only repeat the overview.
  const isRepeat = lanes.length === 1 && !Object.keys(lanes[0].tracks).length;
  const rows = isRepeat ? [] : lanes.map(threadLane);
  const list = html("div");
  const content = html("div", { class: "lanes" });
  const picker = new RangePicker(content);
  const head = html(
    "div",
    { class: "head" },
    laneRow(html("span"), timeTicks(slices * sliceLength), "", "axis"),
    laneRow(
      html("span", {}, isRepeat ? laneName(lanes[0]) : "All threads"),
      overview,
      "",
      "overview",
    ),
  );
  const scroller = html(
    "div",
    { class: "scroller" },
    furnish(content, {}, [head, picker.element, list]),
  );
  const legend = Object.entries(TRACK_NAMES)
    .filter(([name]) => lanes.some(({ tracks }) => tracks[name]))
    .map(([name, text]) => legendItem(text, `var(--${name})`));
  const hint = `Drag to select a range, in steps of ${spellRoughly(sliceLength, "time")}`;
  const caption = html("footer", {}, html("span", { class: "hint" }, hint), ...legend);

  function drawVisible() {
    const { top, bottom } = scroller.getBoundingClientRect();
    const visible = rows.filter(({ canvas, isStale }) => {
      const box = canvas.getBoundingClientRect();
      return isStale && box.bottom > top && box.top < bottom;
    });
    for (const lane of visible) {
      drawLane(lane.canvas, lane.index);
      lane.isStale = false;
    }
  }

  const redraw = remembered(
    () => [currentProfile(), isDark(), innerWidth],
    () => {
      const running = lanes.map(({ tracks }) => weightWithin(tracks.running ?? [0], 0, null));
      const weights = courses().byLane.map(sum);
      const busiestFirst = [...rows].sort(
        (a, b) => running[b.index] - running[a.index] || weights[b.index] - weights[a.index],
      );
      refill(
        list,
        busiestFirst.map(({ row }) => row),
      );
      barPainter(overview)([["course", courses().all]], largest(courses().all));
      for (const lane of rows) lane.isStale = true;
    },
  );

  scroller.addEventListener("scroll", drawVisible);
  content.addEventListener("pointerleave", () => tooltip.hide());
  content.addEventListener("pointermove", (event) => {
    const { lane } = /** @type {HTMLElement} */ (event.target).dataset;
    if (!lane) return tooltip.hide();
    const slice = Math.min(Math.floor(picker.positionOf(event)), slices - 1);
    const name = lane === "-1" ? "All threads" : laneName(lanes[Number(lane)]);
    const heading = [html("h3", {}, name), html("p", {}, `at ${spellSliceTime(slice)}`)];
    tooltip.show(event, ...heading, factList(sliceFacts(Number(lane), slice)));
  });

  return {
    panel: html(
      "section",
      { id: "timeline", class: "card", "aria-label": "Timeline" },
      scroller,
      caption,
    ),
    update() {
      const chosen = currentLane();
      redraw();
      picker.show();
      for (const { index, label, amount, row } of rows) {
        label.setAttribute("aria-pressed", String(index === chosen));
        row.classList.toggle("dimmed", chosen >= 0 && index !== chosen);
        amount.textContent = spellRoughly(selection()[0].byLane[index], currentProfile().unit);
      }
      drawVisible();
    },
  };
}
