// The tree of all call paths, and what each weighs in the chosen profile, time and thread.

/** @param {Int32Array} caller @param {number[]} callee the last function of each path */
function linkPaths(caller, callee) {
  const count = caller.length;
  // In these two, 0 means none.
  const firstCallee = new Int32Array(count);
  const nextCallee = new Int32Array(count);
  for (let path = count - 1; path > 0; path--) {
    nextCallee[path] = firstCallee[caller[path]];
    firstCallee[caller[path]] = path;
  }
  return { count, caller, firstCallee, nextCallee, function: callee };
}

const RECORDED_FUNCTIONS = data.functions.length;
const recordedPaths = linkPaths(
  Int32Array.from(data.callers, (back, path) => path - back),
  data.callees,
);
/** The recorded ones keep their numbers, and are followed by those that grouping makes. */
const paths = { ...recordedPaths };

/**
 * Makes a function and a root for each value of a label, and copies the rows' paths under those.
 * Returns the new path of each row of each tally.
 * @param {string} label
 */
function groupPaths(label) {
  const [caller, callee] = [[...recordedPaths.caller], [...data.callees]];
  /** @type {Map<string, Map<number, number>>} */
  const copiesByValue = new Map();
  /** @param {number} from @param {number} to */
  const addPath = (from, to) => (caller.push(from), callee.push(to) - 1);
  /** @param {string} value @param {number} path */
  const copy = (value, path) => {
    const copies =
      copiesByValue.get(value) ??
      new Map([[0, addPath(0, data.functions.push([value, label, "t"]) - 1)]]);
    const missing = [];
    copiesByValue.set(value, copies);
    for (; !copies.has(path); path = caller[path]) missing.push(path);
    let made = copies.get(path) ?? 0;
    for (const step of missing.reverse()) copies.set(step, (made = addPath(made, callee[step])));
    return made;
  };
  const rowPaths = currentProfile().tallies.map((tally) => {
    const values = valuesOfSets(tally, label);
    return tally.rows.map((row, at) => copy(values[setOfRow(tally, at)], row[0]));
  });
  Object.assign(paths, linkPaths(Int32Array.from(caller), callee));
  return rowPaths;
}

/** Brings `paths` and `data.functions` up to date. Null unless the profile is grouped. */
const grouping = remembered(
  () => [currentGroup()],
  () => {
    const label = currentGroup();
    data.functions.length = RECORDED_FUNCTIONS;
    Object.assign(paths, recordedPaths);
    return label ? groupPaths(label.name) : null;
  },
);

/** The paths whose last function is not among their callers: a recursion counts only once. */
const outermostPaths = remembered(
  () => [grouping()],
  () => {
    const open = new Int32Array(data.functions.length);
    const found = [];
    for (let path = paths.firstCallee[0]; path; ) {
      if (!open[paths.function[path]]++) found.push(path);
      let next = paths.firstCallee[path];
      for (; !next && path; path = paths.caller[path]) {
        open[paths.function[path]]--;
        next = paths.nextCallee[path];
      }
      path = next;
    }
    return found;
  },
);

/** @param {number[]} numbers @param {number} from where a Series starts @param {?SliceRange} range */
function weightWithin(numbers, from, range) {
  let weight = range ? 0 : numbers[from];
  for (let at = from + 1, slice = 0; at < numbers.length; at += 2) {
    slice += numbers[at];
    if (!range || (slice >= range[0] && slice < range[1])) weight += numbers[at + 1];
  }
  return weight;
}

/**
 * As in `dwell report`, a range of time and hiding idle time narrow what is 100%, and the other
 * filters do not.
 * @param {Tally} tally @param {number} side
 */
function weighTally(tally, side) {
  const [range, lane] = [currentRange(), currentLane()];
  const [rowPaths, fates] = [grouping()?.[side], rowFates()[side]];
  const [ending, self] = [0, 1].map(() => new Float64Array(paths.count));
  const byLane = new Float64Array(Math.max(1, data.timeline.lanes.length));
  let idle = hidesIdle() ? weightWithin(tally.hiddenIdle, 0, range) : 0;
  let all = weightWithin(tally.hidden, 0, range);
  tally.rows.forEach((row, at) => {
    const weight = weightWithin(row, 2, range);
    all += weight;
    if (fates[at] === IDLE) idle += weight;
    if (fates[at] !== KEPT) return;
    byLane[row[1]] += weight;
    if (lane >= 0 && lane !== row[1]) return;
    let path = rowPaths ? rowPaths[at] : row[0];
    ending[path] += weight;
    for (let height = tally.rowSelves[at] ?? 0; height; height--) path = paths.caller[path];
    self[path] += weight;
  });
  const total = ending.slice();
  for (let path = paths.count - 1; path > 0; path--) total[paths.caller[path]] += total[path];
  return { ending, self, total, byLane, idle, whole: all - idle };
}

/** One for each recording. */
const selection = remembered(
  () => [rowFates(), grouping(), state.range, state.thread],
  () => currentProfile().tallies.map(weighTally),
);

/** For each function, whether it is searched for. */
const searchedFunctions = remembered(
  () => [state.search, hasProfiles && grouping()],
  () => data.functions.map((_, at) => !!state.search && at > 0 && matchesSearch(functionName(at))),
);

/** @param {number} weight */
function shareOfWhole(weight, side = AFTER) {
  return shareOf(weight, selection()[side].whole);
}
