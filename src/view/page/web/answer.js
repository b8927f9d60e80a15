// What `dwell why` says of the recording, above the views. A line links to the view of its time.

/**
 * A stretch of the answer's text. It is a link if it has a weight.
 * @typedef {object} AnswerPiece
 * @property {string} text
 * @property {string} [weight]
 * @property {string} [event]
 * @property {number} [mark] the bit of a tally's `setMarks` that its time has
 * @property {number} [tid] with `start` and `end`, which are on the recording's clock
 * @property {string} [start]
 * @property {string} [end]
 * @property {string} [cause] with the timed `function`
 * @property {string} [function]
 * @property {string} [syscall]
 */

/** `why` has nothing to say of system calls alone. @returns {AnswerPiece[]} */
function syscallLead() {
  const profile = data.profiles[data.opening];
  if (isDifference || profile?.weight !== "syscall-time") return [];
  const [tally] = profile.tallies;
  const [names, files] = ["syscall", "file"].map((label) => valuesOfSets(tally, label));
  const bySet = new Float64Array(tally.sets.length);
  tally.rows.forEach((row, at) => (bySet[setOfRow(tally, at)] += weightWithin(row, 2, null)));
  /** Heaviest first. @param {string[]} values of each set @param {string} [only] one system call */
  const timesOf = (values, only) => {
    /** @type {Map<string, number>} */
    const times = new Map();
    values.forEach((value, set) => {
      if (!only || names[set] === only) times.set(value, (times.get(value) ?? 0) + bySet[set]);
    });
    return [...times].sort((a, b) => b[1] - a[1]);
  };
  const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;
  const whole = sum(bySet);
  const lines = timesOf(names)
    .filter(([, time], rank) => rank < 4 && time >= whole / 50)
    .map(([syscall, time]) => {
      const [[file, part]] = timesOf(files, syscall);
      const isChief = part > time / 2 && file !== "-" && file !== "[other]";
      const figures = spellRoughly(time, "time").padStart(9) + percent(time / whole).padStart(5);
      const text = `${figures}  ${syscall}${isChief ? `, ${percent(part / time)} on ${file}` : ""}\n`;
      return { text, weight: profile.weight, syscall };
    });
  const text = `Threads spent ${spellRoughly(whole, "time")} in system calls:\n`;
  return whole ? [{ text, weight: profile.weight }, ...lines] : [];
}

const answerPieces = remembered(
  () => [],
  () => data.answer ?? syscallLead(),
);

/** The piece whose time is all that is kept, if it is of the current weight. */
function markedPiece() {
  const piece = answerPieces()[indexIn(state.line, answerPieces().length)];
  const isMarked = piece?.mark && currentProfile().tallies[0].setMarks;
  return isMarked ? piece : undefined;
}

function answerChip() {
  const words = markedPiece()
    ?.text.replace(/\s+/g, " ")
    .replace(/^ |[ ,.]+$/g, "");
  return !!words && button({ class: "chip", title: words }, () => go({ line: "" }), words);
}

/** A thread's wait or call. @param {AnswerPiece} piece @returns {Partial<State>} */
function stateOfStretch({ tid, start = "0", end = "0" }) {
  const { lanes, slices } = data.timeline;
  const [from, to] = [start, end].map((time) => Number(BigInt(time) - BigInt(data.timeline.start)));
  const lane = lanes.findIndex((each) => each.tid === tid && each.threads === 1);
  const stretch = { start: from, length: to - from };
  const span = data.spans.findIndex((_, index) => {
    const each = spanAt(index);
    return each.tid === tid && each.start === from && each.length === stretch.length;
  });
  return {
    thread: lane < 0 ? "" : String(lane),
    range: slices > 1 ? spanRange(stretch).join("-") : "",
    span: span < 0 ? "" : String(span),
  };
}

/** A link starts afresh: only the theme and the fold stay. @param {number} index @returns {State} */
function stateOfPiece(index) {
  const piece = answerPieces()[index];
  const { weight = "", event = "", mark, cause, syscall } = piece;
  const focus = piece.function ? functionNumbered(piece.function) : -1;
  return {
    .../** @type {State} */ (Object.fromEntries(STATE_KEYS.map((key) => [key, ""]))),
    theme: state.theme,
    answer: state.answer,
    view: weight === "call-time" && !piece.tid && !cause ? "timed-calls" : "",
    call: syscall ?? "",
    weight,
    event,
    line: mark ? String(index) : "",
    where: cause || syscall ? JSON.stringify({ cause, syscall }) : "",
    focus: focus < 0 ? "" : String(focus),
    ...(piece.tid ? stateOfStretch(piece) : {}),
  };
}

/**
 * The text before, of and after the figure that a link leads to. A heading starts with the length of
 * the run, so there it is the last figure, or the number of calls.
 * @param {AnswerPiece} piece
 */
function aroundFigure({ text, mark, tid, cause, syscall }) {
  const figures = [...text.matchAll(/[\d.]+(?: [nuµm]?s\b|%)/g)];
  const isHeading = !(mark || tid || cause || syscall);
  const found = isHeading ? (/\d+ calls?(?= in )/.exec(text) ?? figures.at(-1)) : figures.at(0);
  if (!found) return ["", text, ""];
  return [text.slice(0, found.index), found[0], text.slice(found.index + found[0].length)];
}

/** @param {AnswerPiece} piece @param {number} index */
function answerElement(piece, index) {
  if (!data.profiles.some(({ weight }) => weight === piece.weight)) return piece.text;
  // A whole paragraph in the colour of links would be hard to read, so one figure has it.
  const [before, figure, after] = aroundFigure(piece);
  const link = html("a", { id: `line-${index}`, href: "#" }, before, html("b", {}, figure), after);
  // Only a link that is about to be used needs its address.
  const address = () => link.setAttribute("href", spellState(stateOfPiece(index)));
  link.addEventListener("pointerenter", address);
  link.addEventListener("focus", address);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ ...stateOfPiece(index), ...roomFromAnswer() });
  });
  return link;
}

/** On a low window, the answer folds once the reader goes on from it. @returns {Partial<State>} */
function roomFromAnswer() {
  const LOW_WINDOW = 900;
  return innerHeight < LOW_WINDOW && answerPieces().length ? { answer: "folded" } : {};
}

/** @returns {View} */
function answerView() {
  const elements = answerPieces().map(answerElement);
  const lines = html("pre", { id: "answer-lines", tabindex: 0 }, ...elements);
  const gist = html("p", {}, answerPieces()[0]?.text.split("\n")[0]);
  const isFolded = () => state.answer === "folded";
  const fold = button({ id: "answer-fold", class: "link", "aria-controls": lines.id }, () =>
    go({ answer: isFolded() ? "" : "folded" }, { isSmallStep: true }),
  );
  const panel = html(
    "section",
    { id: "answer", class: "card", "aria-label": "Answer" },
    gist,
    lines,
    fold,
  );
  panel.hidden = !elements.length;
  return {
    panel,
    update() {
      if (panel.hidden) return;
      if (isFolded() && lines.contains(document.activeElement)) fold.focus();
      [gist.hidden, lines.hidden] = [!isFolded(), isFolded()];
      fold.textContent = isFolded() ? "Show the answer" : "Hide";
      fold.setAttribute("aria-expanded", String(!isFolded()));
      const chosen = markedPiece();
      elements.forEach((element, index) => {
        if (typeof element === "string") return;
        element.setAttribute("aria-current", String(answerPieces()[index] === chosen));
      });
    },
  };
}
