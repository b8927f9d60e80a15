// The current view. It lives in the URL's fragment, so a link or the Back button restores it.

/** Each is empty for its default. Whoever reads one makes do with the default if it is invalid. */
const state = {
  view: "",
  weight: "",
  event: "",
  /** The first slice and the one after the last, as "FROM-TO". */
  range: "",
  /** The number of a lane. */
  thread: "",
  /** A JSON object, from the names of labels to the one value that is kept of each. */
  where: "",
  /** The name of the label whose values are the roots of the graph and the trees. */
  group: "",
  /** In these two, the numbers of functions, with dots between. */
  focus: "",
  ignore: "",
  /** "hidden" leaves out the time that threads waited for work. */
  idle: "",
  /** The rows of the timeline that were opened or, after a minus sign, folded; with dots between. */
  folds: "",
  /** Whether the critical path is "shown" or "hidden". */
  path: "",
  /** "tall" gives the timeline most of the window. */
  timeline: "",
  /** The number of the function whose longest waits the drawer lists. */
  waits: "",
  invert: "",
  /** The numbers of the functions that lead to the flame graph's root, with dots between. */
  zoom: "",
  /** The route to the flame graph's cursor, spelled like `zoom`. */
  cursor: "",
  /** Each tree's open rows and cursor, as `spellFolds` writes them. */
  "top-down": "",
  "bottom-up": "",
  callers: "",
  callees: "",
  search: "",
  function: "",
  /** The number of the function whose code was asked for. */
  code: "",
  /** One of `data.code.listings`, if not the best for `code`; and the offset of a row in it. */
  listing: "",
  instruction: "",
  /** A row of a table of calls, one of its files by name, and a bar of its histogram. */
  call: "",
  file: "",
  bar: "",
  /** "all" to list every file of that row. */
  files: "",
  /** An index into `data.spans`, which the drawer shows. */
  span: "",
  /** A table's column, after a minus sign if the order is reversed. */
  sort: "",
  compare: "",
  widths: "",
  place: "",
  /** The number of the piece of the answer whose time is all that is kept. */
  line: "",
  /** "folded" shows only the answer's first line. */
  answer: "",
  theme: "",
};

/** @typedef {typeof state} State */

const STATE_KEYS = /** @type {(keyof State)[]} */ (Object.keys(state));

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of STATE_KEYS) state[key] = given.get(key) ?? "";
}

function spellState(spelt = state) {
  return `#${new URLSearchParams(Object.entries(spelt).filter(([, value]) => value))}`;
}

/** A number under `limit`, or -1. @param {string} text @param {number} limit */
function indexIn(text, limit) {
  return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : -1;
}

function currentProfile() {
  const opening = data.profiles[data.opening];
  /** @param {string} name */
  const weighedBy = (name) => data.profiles.filter(({ weight }) => weight === name);
  /** @param {string} name */
  const ofEvent = (name) => choices.find(({ event }) => event === name);
  // An event belongs to a weight that counts events, and the first profile is of one.
  const chosen = state.weight || (state.event && !opening.event ? data.profiles[0].weight : "");
  const asked = currentTab().weight || chosen;
  const choices = weighedBy(asked).length ? weighedBy(asked) : weighedBy(opening.weight);
  return ofEvent(state.event) ?? ofEvent(opening.event) ?? choices[0];
}

/** @typedef {[from: number, to: number]} SliceRange */

/** @returns {?SliceRange} */
function currentRange() {
  const [from, to = -1] = state.range
    .split("-")
    .map((end) => indexIn(end, data.timeline.slices + 1));
  return from >= 0 && to > from ? [from, to] : null;
}

/** The range's ends, as times from the start of the timeline. */
function currentTimes() {
  return currentRange()?.map((slice) => slice * data.timeline.sliceLength) ?? [-Infinity, Infinity];
}

function currentLane() {
  return indexIn(state.thread, data.timeline.lanes.length);
}

/** What narrows a profile, besides the range and the thread. */
const FILTER_KEYS = /** @type {const} */ (["where", "focus", "ignore", "idle", "line"]);
/** @type {(keyof State)[]} */
const SELECTION_KEYS = ["range", "thread", ...FILTER_KEYS];
/** @type {Partial<State>} */
const NO_SELECTION = Object.fromEntries(SELECTION_KEYS.map((key) => [key, ""]));

function isNarrowed() {
  return SELECTION_KEYS.some((key) => state[key]);
}

/**
 * Keeps a function's result for as long as the values that it depends on stay the same.
 * @template T
 * @param {() => unknown[]} inputs @param {() => T} work
 */
function remembered(inputs, work) {
  /** @type {?{inputs: unknown[], result: T}} */
  let last = null;
  return () => {
    const now = inputs();
    if (!last || last.inputs.some((input, at) => input !== now[at])) {
      last = { inputs: now, result: work() };
    }
    return last.result;
  };
}

/** @param {string} name */
function matchesSearch(name) {
  return name.toLowerCase().includes(state.search.toLowerCase());
}

/**
 * @typedef {object} View
 * @property {HTMLElement} panel
 * @property {() => void} update called when it is shown, and whenever the state then changes
 * @property {() => void} [showCursor] scrolls to it
 * @property {() => void} [showNextMatch] moves the cursor to the next match of the search
 * @property {Child[]} [tools] shown beside the tabs
 */
