// The drawer: one system call, timed call or wait, beside whichever tab is shown.

/**
 * @typedef {object} Span
 * @property {number} index in `data.spans`
 * @property {string} kind
 * @property {string} name
 * @property {number} lane
 * @property {number} tid
 * @property {number} start from the start of the timeline
 * @property {number} length
 * @property {number} step the last of its stack, in `data.spanSteps`; 0 if it has none
 * @property {Record<string, string>} facts
 */

/** @param {number} index @returns {Span} */
function spanAt(index) {
  const [kind, name, lane, tid, start, length, step, ...pairs] = data.spans[index];
  const texts = data.spanTexts;
  /** @type {Record<string, string>} */
  const facts = {};
  for (let at = 0; at < pairs.length; at += 2) facts[texts[pairs[at]]] = texts[pairs[at + 1]];
  return { index, kind: texts[kind], name: texts[name], lane, tid, start, length, step, facts };
}

function currentSpan() {
  const index = indexIn(state.span, data.spans.length);
  return index < 0 ? null : spanAt(index);
}

/** @param {Span} span @param {Partial<State>} changes */
function openSpan(span, changes = {}, isSmallStep = false) {
  go({ span: String(span.index), ...roomFromAnswer(), ...changes }, { isSmallStep });
}

/** Innermost first. @param {Span} span */
function spanStack({ step }) {
  const names = [];
  for (let at = step; at; at -= data.spanSteps[2 * at]) {
    names.push(data.spanTexts[data.spanSteps[2 * at + 1]]);
  }
  return names;
}

/** @param {Span} span */
function spanThreadName({ lane, tid }) {
  const own = data.timeline.lanes[lane];
  return own.threads > 1 ? `thread ${tid}` : laneName(own);
}

/** The slices that it touches. @param {{start: number, length: number}} span @returns {SliceRange} */
function spanRange({ start, length }) {
  const { slices, sliceLength } = data.timeline;
  const from = clamp(Math.floor(start / sliceLength), 0, slices - 1);
  return [from, clamp(Math.ceil((start + length) / sliceLength), from + 1, slices)];
}

/** @param {Span} span */
function touchesRange({ start, length }) {
  const [from, to] = currentTimes();
  return start < to && start + Math.max(1, length) > from;
}

/** Whether the chosen thread and range have it. @param {Span} span */
function isSelectedSpan(span) {
  return [-1, span.lane].includes(currentLane()) && touchesRange(span);
}

/**
 * The function that a thread knows by a name, and a profile that has it there. Many programs have a
 * `main`.
 * @param {number} lane @param {string} name
 */
function functionInLane(lane, name) {
  const isNamed = data.functions.map((_, at) => isFrame(at) && functionName(at) === name);
  for (const profile of new Set([currentProfile(), ...data.profiles])) {
    for (const [end, own] of profile.tallies[0].rows) {
      for (let path = own === lane ? end : 0; path; path = recordedPaths.caller[path]) {
        if (isNamed[data.callees[path]]) return { profile, index: data.callees[path] };
      }
    }
  }
  return { profile: currentProfile(), index: functionNumbered(name) };
}

/** Drops the selection if that leaves the function out. @param {Span} span @param {string} name */
function showFrame({ lane }, name) {
  const { profile, index } = functionInLane(lane, name);
  showFunction(index, { weight: profile.weight, event: profile.event });
  if (everyFunction().every((branch) => branch.function !== index))
    go(NO_SELECTION, { isSmallStep: true });
}

/** A function that a profile has too leads to its callers and callees. @param {Span} span */
function stackList(span) {
  const items = spanStack(span).map((name) => {
    const [title, text] = [`${name}: callers and callees`, html("code", {}, name)];
    const isLinked = functionNumbered(name) >= 0;
    return html("li", {}, isLinked ? button({ title }, () => showFrame(span, name), text) : text);
  });
  return items.length
    ? html("ol", { class: "stack" }, ...items)
    : html("p", { class: "hint" }, "None was recorded.");
}

/** What the drawer shows between a span's facts and its stack. @type {((span: Span) => Child[])[]} */
const spanSections = [];
/** @type {typeof spanSections} */
const spanSectionsAfterStack = [];

/** Narrows the flame graph to its thread and time. @param {Span} span */
function selectSpan(span) {
  const names = data.profiles.map(({ weight }) => weight);
  const best = ["wall", span.kind === "System call" ? "syscall-time" : "period"];
  const weight = best.find((name) => names.includes(name)) ?? state.weight;
  const [thread, range] = [String(span.lane), spanRange(span).join("-")];
  go({ ...NO_SELECTION, view: "flame", weight, thread, range, zoom: "", cursor: "" });
}

/** @param {Span} span */
function spanDetail(span) {
  const close = { id: "close-span", "aria-label": "Close", title: "Close (Esc)" };
  const [from, to] = spanRange(span);
  const selected = (to - from) * data.timeline.sliceLength;
  return [
    html(
      "header",
      {},
      html("h2", {}, html("small", {}, span.kind), html("code", {}, span.name)),
      button(close, () => go({ span: "" }), "×"),
    ),
    factList([
      ["Took", span.length > 0 && amountElement(span.length, "time")],
      ["Thread", spanThreadName(span)],
      [span.length ? "Began at" : "At", amountElement(span.start, "time")],
      ...Object.entries(span.facts),
    ]),
    hasProfiles &&
      span.length > 0 &&
      html(
        "p",
        {},
        button(
          { id: "select-span", class: "link" },
          () => selectSpan(span),
          "Flame graph of this thread and time",
        ),
        selected > 1.1 * span.length &&
          html("small", {}, ` (the ${spellRoughly(selected, "time")} around it)`),
      ),
    ...spanSections.flatMap((section) => section(span)),
    html("h3", {}, "Stack"),
    stackList(span),
    ...spanSectionsAfterStack.flatMap((section) => section(span)),
  ];
}

/** @type {View} */
const drawer = {
  panel: html("aside", { id: "span", class: "card", "aria-label": "The chosen call or wait" }),
  update: remembered(
    () => [state.span, state.waits, state.range, state.thread],
    () => {
      const span = currentSpan();
      drawer.panel.hidden = !span;
      refill(drawer.panel, span ? spanDetail(span) : []);
      drawer.panel.scrollTop = 0;
    },
  ),
};
