// The figures of a system call or a timed function, within the chosen thread and range.

/** How a call ended. Only the first two count in a row's figures. */
const [RETURNED, FAILED, UNFINISHED, UNPAIRED] = [0, 1, 2, 3];
/** In a cell, calls on no file, and on the files that their row does not name. */
const [NO_FILE, OTHER_FILES] = [0, -1];

/** @typedef {{time: number, count: number}} CallSum */

/**
 * @typedef {object} Distribution
 * @property {number} min
 * @property {number} p50
 * @property {number} p99
 * @property {number} max
 * @property {number[]} histogram at N, how many took from 2^N up to 2^(N+1)
 */

/**
 * @typedef {object} CallFigures
 * @property {CallRow} row
 * @property {string} name
 * @property {number} calls
 * @property {number} errors
 * @property {number} total
 * @property {Map<string, CallSum>[]} outcomes by how the calls ended
 * @property {Map<number, CallSum>} files
 * @property {?Distribution} distribution null if the range cuts through the calls
 */

/** As with `--time`, a call counts if any of it is in the range. @param {CallCell} cell @param {?SliceRange} range */
function cellSum([, , , , times, brief, begun = [0], ended = [0]], range) {
  const lasting = range
    ? weightWithin(begun, 0, [0, range[1]]) - weightWithin(ended, 0, [0, range[0]])
    : weightWithin(begun, 0, null);
  return { time: weightWithin(times, 0, range), count: weightWithin(brief, 0, range) + lasting };
}

/**
 * @template Key
 * @param {Map<Key, CallSum>} sums @param {Key} key @param {CallSum} more
 */
function addCalls(sums, key, { time, count }) {
  const before = sums.get(key) ?? { time: 0, count: 0 };
  sums.set(key, { time: before.time + time, count: before.count + count });
}

/** @param {CallLengths} lengths @returns {Distribution} */
function distributionOf([min, p50, p99, max, firstBar, ...counts]) {
  return { min, p50, p99, max, histogram: [...new Array(firstBar).fill(0), ...counts] };
}

/** @param {CallRow} row @returns {CallFigures} */
function callFigures(row) {
  const [range, lane] = [currentRange(), currentLane()];
  /** @type {Map<string, CallSum>[]} */
  const outcomes = [RETURNED, FAILED, UNFINISHED, UNPAIRED].map(() => new Map());
  /** @type {Map<number, CallSum>} */
  const files = new Map();
  let isCut = false;
  for (const cell of row.cells) {
    const [own, file, ending, outcome] = cell;
    if (lane >= 0 && own !== lane) continue;
    const part = cellSum(cell, range);
    if (range && ending <= FAILED) {
      const whole = cellSum(cell, null);
      isCut ||= part.time !== whole.time || part.count !== whole.count;
    }
    if (!part.count) continue;
    addCalls(outcomes[ending], outcome, part);
    if (ending !== UNPAIRED) addCalls(files, file, part);
  }
  const failed = [...outcomes[FAILED].values()];
  const finished = [...outcomes[RETURNED].values(), ...failed];
  const lengths = lane < 0 ? row.lengths : row.lanes[lane];
  return {
    row,
    name: row.name,
    calls: sum(finished.map(({ count }) => count)),
    errors: sum(failed.map(({ count }) => count)),
    total: sum(finished.map(({ time }) => time)),
    outcomes,
    files,
    distribution: lengths && !isCut && finished.length ? distributionOf(lengths) : null,
  };
}

/** The rows that have any calls in the selection. @param {CallTable} table */
function selectedCalls(table) {
  return table.rows.map(callFigures).filter(({ outcomes }) => outcomes.some(({ size }) => size));
}

/** The bar of a histogram that holds a length. @param {number} length */
function barOf(length) {
  return length.toString(2).length - 1;
}

/**
 * Those that the page holds, the longest first.
 * @param {CallRow} row @param {string | undefined} file @param {number} bar or -1
 */
function slowestCalls(row, file, bar) {
  return row.spans
    .map(spanAt)
    .filter(isSelectedSpan)
    .filter(({ facts }) => file === undefined || facts.File === file)
    .filter(({ length, facts }) => bar < 0 || (barOf(length) === bar && !facts.Unfinished))
    .sort((a, b) => b.length - a.length || a.start - b.start);
}
