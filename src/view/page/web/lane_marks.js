// What is drawn over the lanes: the critical path, the chosen span, and the wake-up that ended it.

const hasPath = data.timeline.path.some(([lane]) => lane !== data.timeline.path[0][0]);

function showsPath() {
  // For one process, not unless the reader chose the weight: the page may just have opened on it.
  const isTelling = data.timeline.processes.length > 1 || state.weight.startsWith("critical-path");
  return hasPath && (state.path ? state.path === "shown" : isTelling);
}

/** From 0 to 100 across the timeline. @param {number} time */
function percentAcross(time) {
  return clamp((100 * time) / (data.timeline.slices * data.timeline.sliceLength), 0, 100);
}

/** The length of the path within the range. */
function pathLength() {
  const [from, to] = currentTimes();
  return sum(
    data.timeline.path.map(
      ([, start, length]) => clamp(start + length, from, to) - clamp(start, from, to),
    ),
  );
}

/** @param {number} time */
function pathStepAt(time) {
  return data.timeline.path.find(([, start, length]) => start <= time && time < start + length);
}

/** The whole path in one row, where each step that has room is named. @param {HTMLCanvasElement} canvas */
function drawPathStrip(canvas) {
  const { clientWidth, clientHeight } = canvas;
  canvas.width = clientWidth * devicePixelRatio;
  canvas.height = clientHeight * devicePixelRatio;
  const pen = penOf(canvas);
  const [fill, ink] = [styled("path-ground"), styled("ink")];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${styled("sans")}`;
  pen.textBaseline = "middle";
  for (const [lane, start, length] of data.timeline.path) {
    const [left, right] = [start, start + length].map(
      (t) => (percentAcross(t) * clientWidth) / 100,
    );
    const { name, threads } = data.timeline.lanes[lane];
    pen.fillStyle = fill;
    pen.fillRect(left, 0, right - left - (right - left > 3 ? 1 : 0), clientHeight);
    if (threads > 1 || right - left < 12 || pen.measureText(name).width + 6 > right - left)
      continue;
    pen.fillStyle = ink;
    pen.fillText(name, left + 3, clientHeight / 2 + 0.5);
  }
}

/** @param {number[]} heights of the middle of each lane's row, if it has one */
function pathLines(heights) {
  // A visit too brief to see gets no upright lines, or a parent of many would be lost among them.
  const LEAST_VISIT = 0.3;
  /** @type {{left: number, right: number, y: number}[]} */
  const visits = [];
  for (const [lane, start, length] of data.timeline.path) {
    const [left, right] = [percentAcross(start), percentAcross(start + length)];
    const [y, last] = [heights[lane] - 8, visits.at(-1)];
    if (!(lane in heights)) continue;
    if (last?.y === y && last.right === left) last.right = right;
    else visits.push({ left, right, y });
  }
  const along = visits.map(({ left, right, y }) => `M${left} ${y}H${right}`).join("");
  const across = visits
    .filter(({ left, right }, at) => right - left >= LEAST_VISIT || !at || visits.length <= 50)
    .map(({ left, y }, at, seen) => (at ? `M${left} ${seen[at - 1].y}V${y}` : ""))
    .join("");
  // Stretched from side to side only, so heights stay in pixels.
  const box = { class: "path", viewBox: "0 0 100 1", preserveAspectRatio: "none", height: 1 };
  return svg(
    "svg",
    box,
    svg("path", { class: "across", d: across }),
    svg("path", { class: "along", d: along }),
  );
}

/** @param {Span} span @param {number} y @param {string} kind */
function spanOutline({ start, length }, y, kind) {
  const [left, right] = [percentAcross(start), percentAcross(start + length)];
  const width = `${Math.max(right - left, 0.1)}%`;
  return svg("rect", { class: kind, x: `${left}%`, y: y - 10, width, height: 20, rx: 2 });
}

/** @param {number} time @param {number} from @param {number} to the heights of two rows */
function wakeupArrow(time, from, to) {
  const way = Math.sign(to - from);
  const tip = to - 10 * way;
  return svg(
    "svg",
    { class: "wakeup", x: `${percentAcross(time)}%` },
    svg("circle", { cy: from, r: 3.5 }),
    way !== 0 && svg("path", { d: `M0 ${from}V${tip}l-4 ${-7 * way}h8l-4 ${7 * way}` }),
  );
}
