// The tree of all call paths, and what each weighs in the chosen profile, time and thread.

const paths = (() => {
  const count = data.callers.length;
  const caller = Int32Array.from(data.callers, (back, path) => path - back);
  // In these two, 0 means none.
  const firstCallee = new Int32Array(count);
  const nextCallee = new Int32Array(count);
  for (let path = count - 1; path > 0; path--) {
    nextCallee[path] = firstCallee[caller[path]];
    firstCallee[caller[path]] = path;
  }
  return { count, caller, firstCallee, nextCallee, function: data.callees };
})();

/** The paths whose last function is not among their callers: a recursion counts only once. */
const outermostPaths = remembered(
  () => [],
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

/** As in `dwell report`, a range of time narrows what is 100%, and a thread does not. */
function weighTally(/** @type {Tally} */ tally) {
  const [range, lane] = [currentRange(), currentLane()];
  const self = new Float64Array(paths.count);
  const byLane = new Float64Array(Math.max(1, data.timeline.lanes.length));
  for (const row of tally.rows) {
    const weight = weightWithin(row, 2, range);
    byLane[row[1]] += weight;
    if (lane < 0 || lane === row[1]) self[row[0]] += weight;
  }
  const total = self.slice();
  for (let path = paths.count - 1; path > 0; path--) total[paths.caller[path]] += total[path];
  return { self, total, byLane, whole: sum(byLane) + weightWithin(tally.hidden, 0, range) };
}

/** One for each recording. */
const selection = remembered(
  () => [currentProfile(), state.range, state.thread],
  () => currentProfile().tallies.map(weighTally),
);

/** For each function, whether it is searched for. */
const searchedFunctions = remembered(
  () => [state.search],
  () => data.functions.map((_, at) => !!state.search && at > 0 && matchesSearch(functionName(at))),
);

/** @param {number} weight */
function shareOfWhole(weight, side = AFTER) {
  return shareOf(weight, selection()[side].whole);
}
