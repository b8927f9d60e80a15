// The timeline's rows: threads under their processes, and processes under their parents.

/** With more lanes than this, only the outermost processes start open. */
const FEW_LANES = 10;
/** A process with more children shows this many, and a row that folds the others away. */
const CHIEF_CHILDREN = 8;

/**
 * A thread; a process, which stands for its thread if it has just one; or the lesser children of one.
 * @typedef {object} LaneNode
 * @property {string} id as `state.folds` has it
 * @property {string} name
 * @property {string} number its tid or pid, or empty
 * @property {string} command of a process, if the page has its arguments
 * @property {number} lane the one that it stands for, or -1
 * @property {number[]} own the lanes that it sums while it is open
 * @property {number[]} all those that it sums while it is folded
 * @property {LaneNode[]} children
 */

/** @typedef {{node: LaneNode, depth: number, isOpen: boolean, lanes: number[]}} LaneRow */

/** @param {Lane} lane */
function laneName({ name, tid, threads }) {
  return threads > 1 ? `${spellCount(threads)} other threads` : `${name} ${tid}`;
}

/** @param {Lane} lane */
function runningTime({ tracks }) {
  return weightWithin(tracks.running ?? [0], 0, null);
}

/** @param {number} lane @returns {LaneNode} */
function threadNode(lane) {
  const { name, tid, threads } = data.timeline.lanes[lane];
  const isShared = threads > 1;
  return {
    id: `t${lane}`,
    name: isShared ? laneName(data.timeline.lanes[lane]) : name,
    number: isShared ? "" : String(tid),
    command: "",
    lane,
    own: [lane],
    all: [lane],
    children: [],
  };
}

/**
 * Keeps a build of hundreds of steps to a screenful.
 * @param {number} parent @param {LaneNode[]} children @param {(node: LaneNode) => number} worth
 * @returns {LaneNode[]}
 */
function withLesserFolded(parent, children, worth) {
  if (children.length <= CHIEF_CHILDREN + 2) return children;
  const chief = new Set([...children].sort((a, b) => worth(b) - worth(a)).slice(0, CHIEF_CHILDREN));
  const lesser = children.filter((child) => !chief.has(child));
  return [...children.filter((child) => chief.has(child)), lesserNode(`m${parent}`, lesser)];
}

/** @param {string} id @param {LaneNode[]} children @returns {LaneNode} */
function lesserNode(id, children) {
  const name = `${spellCount(children.length)} other process${children.length > 1 ? "es" : ""}`;
  const all = children.flatMap((child) => child.all);
  return { id, name, number: "", command: "", lane: -1, own: [], all, children };
}

/** The outermost nodes. Those, and a process's threads, come busiest first; children oldest first. */
const laneTree = remembered(
  () => [courses()],
  () => {
    const { lanes, processes, path } = data.timeline;
    const running = lanes.map(runningTime);
    const weights = courses().byLane.map(sum);
    const hasStates = running.some(Boolean);
    const worths = hasStates ? [...running] : weights;
    for (const [lane, , length] of hasStates ? path : []) worths[lane] += length;
    /** @param {number[]} amounts */
    const totalOf = (amounts) => (/** @type {LaneNode} */ node) =>
      sum(node.all.map((lane) => amounts[lane]));
    const [ran, weighed] = [totalOf(running), totalOf(weights)];
    /** @param {LaneNode[]} nodes */
    const busiestFirst = (nodes) =>
      nodes.sort((a, b) => ran(b) - ran(a) || weighed(b) - weighed(a));
    if (processes.length <= 1) return busiestFirst(lanes.map((_, lane) => threadNode(lane)));

    /** @type {LaneNode[][]} youngest first; the last has those with no parent */
    const broods = [...processes, null].map(() => []);
    for (let at = processes.length - 1; at >= 0; at--) {
      const { pid, parent, lanes: own, arguments: command = "" } = processes[at];
      const children = withLesserFolded(at, broods[at].reverse(), totalOf(worths));
      const threads = own.length > 1 ? busiestFirst(own.map(threadNode)) : [];
      broods.at(parent)?.push({
        id: `p${at}`,
        name: lanes[own[0]].name,
        number: threads.length ? `pid ${pid}` : String(lanes[own[0]].tid),
        command,
        lane: threads.length ? -1 : own[0],
        own,
        all: [...own, ...children.flatMap((child) => child.all)],
        children: [...threads, ...children],
      });
    }
    const shared = lanes.flatMap(({ threads }, lane) => (threads > 1 ? [threadNode(lane)] : []));
    return [...busiestFirst(broods[processes.length].reverse()), ...shared];
  },
);

/**
 * Of a folded row of lesser children, those that hold a wanted lane get rows ahead of it: to open
 * it would put a hundred rows between a wait and its waker.
 * @param {LaneNode} node @param {number[]} wanted @returns {LaneNode[]}
 */
function withWantedLifted(node, wanted) {
  const lifted = node.children.filter(({ all }) => wanted.some((lane) => all.includes(lane)));
  const others = node.children.filter((child) => !lifted.includes(child));
  return [...lifted, lesserNode(node.id, others)].filter(({ all }) => all.length);
}

/** @param {LaneNode} node @param {boolean} opens */
function foldNode({ id }, opens) {
  const others = state.folds.split(".").filter((each) => each && each.replace("-", "") !== id);
  go({ folds: [...others, opens ? id : `-${id}`].join(".") }, { isSmallStep: true });
}

/** Those in sight, from the top. What holds a lane in `wanted` is open unless the reader folded it. */
function laneRows(/** @type {number[]} */ wanted) {
  const folds = new Set(state.folds.split("."));
  const roots = laneTree();
  const isFew = data.timeline.lanes.length <= FEW_LANES;
  /** @type {LaneRow[]} */
  const rows = [];
  /** @param {LaneNode} node @param {number} depth */
  const add = (node, depth) => {
    const startsOpen =
      (isFew && node.own.length > 0) ||
      (!depth && roots.length <= CHIEF_CHILDREN) ||
      wanted.some((lane) => lane !== node.lane && node.all.includes(lane));
    const isOpen = !folds.has(`-${node.id}`) && (folds.has(node.id) || startsOpen);
    const own = node.own.length ? node.own : node.all;
    rows.push({ node, depth, isOpen, lanes: isOpen ? own : node.all });
    for (const child of isOpen ? node.children : []) {
      const isLesser = !child.own.length && !folds.has(child.id);
      for (const each of isLesser ? withWantedLifted(child, wanted) : [child]) add(each, depth + 1);
    }
  };
  for (const root of roots) add(root, 0);
  return rows;
}
