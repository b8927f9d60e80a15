// Single waits: finding one in a lane or in a function, and following it to its waker.

/** In a row of `data.waits`, a wait that the page does not hold. */
const LEFT_OUT = -2;
const MOST_LISTED_WAITS = 10;

/**
 * @typedef {object} Waker
 * @property {Span} wakeup its thread and stack at the end of the wait
 * @property {number} longest its sleep that covers most of the wait: a span, -1 or LEFT_OUT
 * @property {number} last likewise, its last sleep before the wake-up
 * @property {number[]} times how much of the wait it was running, runnable and asleep
 */

/** Every wait that the page holds, the longest first. */
const keptWaits = remembered(
  () => [],
  () => data.waits.rows.map(([span]) => spanAt(span)).sort((a, b) => b.length - a.length),
);

/** @param {number[]} lanes */
function waitsOfLanes(lanes) {
  const wanted = new Set(lanes);
  return keptWaits().filter(({ lane }) => wanted.has(lane));
}

/** The thread that ended a wait. @param {?Span} span @returns {?Waker} */
function wakerOf(span) {
  const row = span && data.waits.rows.find(([index]) => index === span.index);
  if (!row || row.length === 1) return null;
  const [, wakeup, longest, last, ...times] = row;
  return { wakeup: spanAt(wakeup), longest, last, times };
}

/**
 * The wait at a time, or else the longest within `reach` of it. In a row that sums several lanes,
 * the shortest at that time is the one nearest the cause.
 * @param {number[]} lanes @param {number} time @param {number} reach
 */
function waitNear(lanes, time, reach) {
  const own = waitsOfLanes(lanes);
  /** @param {number} slack */
  const within = (slack) => (/** @type {Span} */ wait) =>
    wait.start - slack <= time && time < wait.start + wait.length + slack;
  return own.findLast((wait) => wait.length >= reach && within(0)(wait)) ?? own.find(within(reach));
}

/**
 * The next or the previous wait of these lanes; or their longest in the range, if none is open.
 * @param {number[]} lanes @param {1 | -1} step
 */
function waitAfter(lanes, step) {
  const own = waitsOfLanes(lanes);
  const inOrder = [...own].sort((a, b) => a.start - b.start);
  const at = inOrder.findIndex(({ index }) => index === currentSpan()?.index);
  return at < 0 ? own.find(touchesRange) : inOrder[clamp(at + step, 0, own.length - 1)];
}

/** @param {Span} wait */
function spellWait({ length, facts }) {
  const reason = [facts.Cause, facts["Waited on"]].filter(Boolean).join(", ");
  return `${spellAmount(length, "time")} (${reason})`;
}

/** For a click that finds none. */
function noWaitText() {
  const { leftOut } = data.waits;
  if (!leftOut) return "No wait here.";
  return `No long wait here. The page keeps only the longest, and leaves out ${spellCount(leftOut)}.`;
}

/** The longest first, of those that the graph counts. @param {number} index of a function */
function waitsIn(index) {
  const name = functionName(index);
  const isWorkOnly = hidesIdle() || !!currentProfile().tallies[0].idle;
  return keptWaits()
    .filter(isSelectedSpan)
    .filter((wait) => !(isWorkOnly && wait.kind === "Idle wait") && spanStack(wait).includes(name));
}

functionActions.push({
  text: "Longest waits",
  help: "Open its longest waits, and see what ended them",
  key: "l",
  applies: (index) =>
    ["off-cpu", "wall", "wait-chain", "critical-path", "runnable-time"].includes(
      currentProfile().weight.split(":")[0],
    ) &&
    isFrame(index) &&
    waitsIn(index).length > 0,
  run: (index) => openSpan(waitsIn(index)[0], { waits: String(index) }),
});

/** @param {string} id @param {Span} wait @param {Child[]} children */
function waitLink(id, wait, ...children) {
  const isOpen = wait.index === currentSpan()?.index;
  const attributes = { id, class: "link", "aria-current": isOpen ? "true" : undefined };
  return button(attributes, () => openSpan(wait), ...children);
}

/** @param {string} id @param {string} lead @param {number} index as a Waker has it */
function onwardLink(id, lead, index) {
  if (index === LEFT_OUT) return html("p", { class: "hint" }, `${lead} is not kept on this page.`);
  if (index < 0) return null;
  const wait = spanAt(index);
  const link = waitLink(id, wait, `${spellWait(wait)} →`);
  return html("p", {}, `${lead}: `, link);
}

/** @param {Waker} waker */
function meanwhileText({ times }) {
  const [running, runnable, asleep] = times.map((time) => time > 0 && spellRoughly(time, "time"));
  const parts = [
    running && `ran for ${running}`,
    runnable && `waited ${runnable} for a CPU`,
    asleep && `slept for ${asleep}`,
  ].filter((part) => part !== false);
  return parts.length ? `Meanwhile it ${new Intl.ListFormat("en-GB").format(parts)}.` : "";
}

/** @param {Span} span @returns {Child[]} */
function wakerSection(span) {
  const waker = wakerOf(span);
  if (!waker) return [];
  const { wakeup, longest, last } = waker;
  const who = [wakeup.kind === "Exit" && "the exit of ", `${wakeup.name} ${wakeup.tid}`];
  const where = wakeup.facts.In ? [", in ", html("code", {}, wakeup.facts.In)] : [];
  const lastLead = longest === -1 ? "Its last wait before that" : "Its last wait";
  return [
    html(
      "section",
      { id: "waker" },
      html("h3", {}, "Woken by ", ...who, ...where),
      html("p", { class: "hint" }, meanwhileText(waker)),
      onwardLink("follow", longest === last ? lastLead : "Its longest wait", longest),
      last !== longest && onwardLink(longest === -1 ? "follow" : "follow-last", lastLead, last),
    ),
  ];
}

/** @param {Span} span @returns {Child[]} */
function wakerStackSection(span) {
  const wakeup = wakerOf(span)?.wakeup;
  if (!wakeup || (wakeup.kind === "Exit" && !wakeup.step)) return [];
  const heading = html("h3", {}, `Stack of ${wakeup.name} at the wake-up`);
  return [html("section", { id: "waker-stack" }, heading, stackList(wakeup))];
}

/** @param {Span} span @returns {Child[]} */
function longestWaitsSection(span) {
  const index = indexIn(state.waits, data.functions.length);
  const waits = index > 0 ? waitsIn(index).slice(0, MOST_LISTED_WAITS) : [];
  if (waits.length < 2 || !waits.some((wait) => wait.index === span.index)) return [];
  const links = waits.map((wait, at) =>
    html("li", {}, waitLink(`wait-${at}`, wait, spellRoughly(wait.length, "time"))),
  );
  const heading = html("h3", {}, "Longest waits in ", html("code", {}, functionName(index)));
  return [html("section", { id: "longest-waits" }, heading, html("ol", {}, ...links))];
}

spanSections.push(wakerSection, longestWaitsSection);
spanSectionsAfterStack.push(wakerStackSection);
