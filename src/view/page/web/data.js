// What dwell wrote into the page. Times are nanoseconds.

/**
 * A weight over time: the part that has no time, then pairs of a step in slices and a weight.
 * @typedef {number[]} Series
 */

/**
 * User, kernel, inlined, unnamed code, a thread's name or a label's value, or a marker.
 * @typedef {"u" | "k" | "i" | "n" | "t" | "m"} Kind
 */

/**
 * @typedef {object} Recording
 * @property {string} file
 * @property {string[]} command
 * @property {string[]} events
 * @property {string[]} warnings
 * @property {?string} host
 * @property {?string} kernel
 * @property {?string} architecture
 * @property {?string} processor
 * @property {?string} recorder
 * @property {number} cpus
 * @property {number} memoryKiB
 * @property {number} duration
 * @property {number} samples
 * @property {number} lost
 * @property {number} stacks those that were unwound
 * @property {number} cutStacks
 * @property {number} frames
 * @property {number} unnamedFrames
 * @property {boolean} endsEarly
 */

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {string} heading
 * @property {string} help
 * @property {string[]} values the heaviest first; "-" stands for none
 * @property {number} merged how many are taken together as the last, "[other]"
 */

/**
 * @typedef {object} Tally
 * @property {Label[]} labels the thread's name, then the weight's own
 * @property {string[]} labelsLeftOut the names of the weight's others
 * @property {number[][]} sets each the number of a value of every label, then 1 if it is idle or 0
 * @property {number[]} rowSets for each row, its set; zeros at the end are left out
 * @property {number[]} rowSelves likewise, how many calls above its path's end its Self belongs
 * @property {number[]} rowCounts for each row, its spans; empty if the weight has no labels
 * @property {number[][]} rows each a path, a lane, and then the numbers of a Series
 * @property {Series} hidden what filters left out, though it counts towards 100%
 * @property {Series} hiddenIdle the part of that which is idle
 * @property {number[]} [setMarks] for each set, a bit for each line of the answer that counts it
 * @property {number} merged the weight whose paths were shortened to fit the page
 * @property {number} unobserved the weight whose start or end was not recorded
 * @property {string} [during] a line on the calls that 100% is the time of
 * @property {string} [idle] a line on the idle time, which is no part of 100%
 */

/** @typedef {"count" | "time" | "bytes"} Unit */

/**
 * @typedef {object} Profile
 * @property {string} weight
 * @property {string} help
 * @property {Unit} unit
 * @property {string} event empty unless the weight is of one event
 * @property {Tally[]} tallies one for each recording
 */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} tid
 * @property {number} threads more than 1 in the last lane, if there were too many
 * @property {Record<string, Series | undefined>} tracks the time in each state, and in "syscall"
 */

/**
 * A wait's span. If a thread ended it, then come the spans of the wake-up and of that thread's
 * longest and last sleep, and the time of the wait that the thread spent running, runnable and asleep.
 * @typedef {number[]} WaitRow
 */

/**
 * @typedef {object} Process
 * @property {number} pid
 * @property {number} parent its nearest ancestor's place, which is before its own; or -1
 * @property {string} [arguments] only with --arguments
 * @property {number[]} lanes the main thread's first
 */

/**
 * @typedef {object} TimelineData
 * @property {string} start on the recording's clock
 * @property {number} sliceLength
 * @property {number} slices
 * @property {Lane[]} lanes
 * @property {Process[]} processes
 * @property {[lane: number, start: number, length: number][]} path the critical one, from `start`
 * @property {number} pathGrain its pieces within this time were summed for each lane; or 0
 */

/**
 * The least, the median, p99, the most; the first bar that has any calls; and each bar's count.
 * @typedef {number[]} CallLengths
 */

/**
 * Calls that are alike. Their file is a number from 1 in their row's, or as call_figures.js has it.
 * A call counts in `brief`, or else once where it has `begun` and once where it has `ended`.
 * @typedef {[lane: number, file: number, ending: number, outcome: string, time: Series,
 *   brief: Series, begun?: Series, ended?: Series]} CallCell
 */

/**
 * A system call, or a timed function.
 * @typedef {object} CallRow
 * @property {string} name
 * @property {CallLengths} lengths
 * @property {Record<number, CallLengths | undefined>} lanes
 * @property {string[]} files the heaviest
 * @property {number[]} spans its calls in `data.spans`
 * @property {CallCell[]} cells
 */

/**
 * @typedef {object} CallTable
 * @property {CallRow[]} rows
 * @property {number} leftOut
 * @property {boolean} lacksSpans there was no room for the slowest of every thread, file and bar
 */

/**
 * One event in one place. A count is null where the counter never ran.
 * @typedef {object} CounterLine
 * @property {number} place
 * @property {boolean} isSupported
 * @property {?number} total
 * @property {number} running the share of the time that it had a counter
 * @property {(?number)[]} counts
 * @property {{unit: string, total: ?number, values: (?number)[]}} [metric]
 */

/** @typedef {{name: string, unit: string, scale: number, lines: CounterLine[]}} CounterEvent */

/**
 * @typedef {object} Counters
 * @property {boolean} hasIntervals
 * @property {number} intervalsAPoint
 * @property {number[]} ends of each point
 * @property {string[]} places
 * @property {CounterEvent[]} events
 */

/**
 * Path 0 is the root of all call paths, and a path's caller comes before it.
 * @typedef {object} PageData
 * @property {Recording[]} recordings one; or the one before and the one after
 * @property {Profile[]} profiles
 * @property {AnswerPiece[]} [answer]
 * @property {number} opening the profile that is shown unless another is chosen
 * @property {[name: string, file: string, kind: Kind][]} functions
 * @property {number[]} callers for each path, how far back its caller is
 * @property {number[]} callees for each path, its last function
 * @property {number} leastShare paths with less of every profile were merged
 * @property {TimelineData} timeline
 * @property {{rows: WaitRow[], leftOut: number}} waits
 * @property {CallTable} syscalls
 * @property {CallTable} timedCalls
 * @property {Record<number, [time: number, cause: string, name: string][] | undefined>} callParts
 *   by the span of a timed call
 * @property {number[][]} spans see spanAt()
 * @property {string[]} spanTexts
 * @property {number[]} spanSteps of their stacks, in pairs: how far back the caller is, and a text
 * @property {Code} code
 * @property {Counters} [counters]
 */

/** @type {PageData} */
const data = {
  profiles: [],
  opening: 0,
  functions: [],
  callers: [],
  callees: [],
  leastShare: 0,
  timeline: {
    start: "0",
    sliceLength: 1,
    slices: 0,
    lanes: [],
    processes: [],
    path: [],
    pathGrain: 0,
  },
  waits: { rows: [], leftOut: 0 },
  syscalls: { rows: [], leftOut: 0, lacksSpans: false },
  timedCalls: { rows: [], leftOut: 0, lacksSpans: false },
  callParts: {},
  spans: [],
  spanTexts: [],
  spanSteps: [],
  code: { hasSource: false, listings: [], unread: [] },
  ...JSON.parse(document.getElementById("data")?.textContent ?? ""),
};

const isDifference = data.recordings.length === 2;
/** The recording that a single figure speaks of. */
const AFTER = data.recordings.length - 1;

/** @param {Iterable<number>} numbers */
function sum(numbers) {
  let total = 0;
  for (const number of numbers) total += number;
  return total;
}

/** @param {Iterable<?number>} numbers */
function largest(numbers) {
  let most = 0;
  for (const number of numbers) most = Math.max(most, number ?? 0);
  return most;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * Adds to each of `slices` the series that starts at `from` in `numbers`.
 * @param {Float64Array} slices @param {number[]} numbers @param {number} from
 */
function addSeries(slices, numbers, from = 0) {
  for (let at = from + 1, slice = 0; at < numbers.length; at += 2) {
    slice += numbers[at];
    slices[slice] += numbers[at + 1];
  }
  return slices;
}
