// Selects a range of time on the timeline, by a drag or with the keyboard.

/** In pixels. A hand that clicks moves a little too. */
const LEAST_DRAG = 3;

class RangePicker {
  /** The end that stays put during a drag, or -1. */
  #anchor = -1;
  #window = html("div", { class: "window" });
  #handles = [this.#handle(0, "Start of the range"), this.#handle(1, "End of the range")];
  element = html("div", { class: "picker" }, this.#window, ...this.#handles);

  /**
   * @param {HTMLElement} surface takes the drags
   * @param {(press: PointerEvent) => boolean} click says whether it had a use for a click
   */
  constructor(surface, click) {
    /** The one that began this drag, until the pointer has moved. @type {?PointerEvent} */
    let press = null;
    surface.addEventListener("pointerdown", (event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      if (event.button || !target.closest(".track, .handle")) return;
      const end = this.#handles.findIndex((handle) => handle === target);
      this.#anchor = end < 0 ? this.#edgeAt(event) : this.#range()[1 - end];
      press = event;
      surface.setPointerCapture(event.pointerId);
    });
    surface.addEventListener("pointermove", (event) => {
      if (press && Math.abs(event.clientX - press.clientX) >= LEAST_DRAG) press = null;
      if (this.#anchor >= 0 && !press) this.show(this.#dragged(event));
    });
    surface.addEventListener("pointerup", (event) => {
      if (this.#anchor < 0) return;
      const range = this.#dragged(event);
      this.#anchor = -1;
      if (!press) this.#choose(range, false);
      else if (!click(press) && this.#isOutside(press)) go({ range: "" });
    });
    // On the outermost element, so that whatever else Esc can close or clear comes first.
    onKeys(document.documentElement, { Escape: () => !!state.range && go({ range: "" }) });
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
  #isOutside(event) {
    const [[from, to], position] = [this.#range(), this.positionOf(event)];
    const isOnHandle = this.#handles.some((handle) => handle === event.target);
    return !isOnHandle && (position < from || position > to);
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
    });
    return handle;
  }
}
