// Where the flame graph's boxes go, and how one is drawn.

const FLAME_ROW = 20;

/** The width of the mark that stands for a match whose box is narrower. */
const MATCH_MARK = 3;

/**
 * A mark is a box too narrow to see, which is or leads to a match of the search.
 * @typedef {{branch: Branch, left: number, width: number, isMark?: boolean}} Box
 */

/** The recording whose weights are the widths. */
function widthSide() {
  return state.widths === "before" ? 0 : AFTER;
}

/** The boxes of each row: the zoomed branch's parents, itself, and all that is wide enough to see. */
function layOutFlame(/** @type {Branch} */ zoomed, /** @type {number} */ fullWidth) {
  const NARROWEST = 1;
  const side = widthSide();
  const scale = shareOf(fullWidth, zoomed.weights[side]);
  /** @type {Box[][]} */
  const rows = [];
  for (let branch = /** @type {?Branch} */ (zoomed); branch; branch = branch.parent) {
    rows.push([{ branch, left: 0, width: fullWidth }]);
  }
  rows.reverse();
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    let markedUpTo = 0;
    for (let { branch: parent, left, isMark } of rows[rows.length - 1]) {
      for (const branch of isMark ? [] : parent.children) {
        const width = branch.weights[side] * scale;
        const isHidden = width < (searchedFunctions()[branch.function] ? MATCH_MARK : NARROWEST);
        if (!isHidden) {
          row.push({ branch, left, width });
        } else if (state.search && width && left >= markedUpTo && holdsMatch(branch)) {
          const start = Math.min(left, fullWidth - MATCH_MARK);
          row.push({ branch, left: start, width: MATCH_MARK, isMark: true });
          markedUpTo = start + MATCH_MARK;
        }
        left += width;
      }
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}

/** @param {Box} box */
function showsMatch({ branch, isMark }) {
  return isMark || searchedFunctions()[branch.function];
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Box} box @param {boolean} isAboveZoom
 * @param {{letter: number, ink: string, found: string, outlined: (?Branch)[]}} style
 */
function drawBox(pen, { branch, left, width }, isAboveZoom, style) {
  const PADDING = 5;
  const isFound = searchedFunctions()[branch.function];
  const isFaint = !isFound && (isAboveZoom || !!state.search);
  const [x, y] = [Math.round(left), branch.depth * FLAME_ROW];
  const drawnWidth = Math.max(1, Math.round(left + width) - x - 1);
  pen.globalAlpha = isFaint ? 0.4 : 1;
  pen.fillStyle = isFound ? style.found : branchColour(branch);
  pen.beginPath();
  pen.roundRect(x, y, drawnWidth, FLAME_ROW - 1, drawnWidth > 8 ? 3 : 0);
  pen.fill();
  pen.globalAlpha = isFaint ? 0.7 : 1;
  pen.fillStyle = pen.strokeStyle = style.ink;
  if (style.outlined.includes(branch))
    pen.strokeRect(x + 0.5, y + 0.5, drawnWidth - 1, FLAME_ROW - 2);
  const room = drawnWidth - 2 * PADDING;
  const letters = Math.floor(room / style.letter);
  if (letters < 3) return;
  const name = functionName(branch.function);
  const text = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
  pen.fillText(text, x + PADDING, y + FLAME_ROW / 2, room);
}
