// The page's frame: the heading, the choice of profile, the tabs, and what keeps them up to date.

const hasProfiles = data.profiles.length > 0;
/** Those that count events come first. */
const weightNames = [
  ...new Set(
    [...data.profiles.filter(({ event }) => event), ...data.profiles].map(({ weight }) => weight),
  ),
];

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {boolean} showsProfile so the weight, the range and the thread apply to it
 * @property {boolean} showsTimeline so at least the range and the thread apply to it
 * @property {string} weight of a table that has its own, which the timeline then shows; or empty
 * @property {HTMLButtonElement} element
 * @property {() => View} view made when it is first shown
 * @property {{sort: string, scroll: number[]}} left how it was when another tab took its place
 */

/** @param {string} id @param {string} text @param {() => View} make @returns {Tab} */
function tab(id, text, make, showsProfile = false) {
  const left = { sort: "", scroll: [] };
  const attributes = { id: `tab-${id}`, role: "tab", value: id, "aria-controls": "panel" };
  const element = button(attributes, () => go({ view: id }), text);
  const view = remembered(() => [], make);
  return { id, showsProfile, showsTimeline: showsProfile, weight: "", element, left, view };
}

/**
 * @param {string} id @param {string} text @param {string} weight @param {() => View} make
 * @returns {Tab}
 */
function tableTab(id, text, weight, make) {
  return { ...tab(id, text, make), showsTimeline: true, weight };
}

const tabs = [
  hasProfiles && tab("flame", "Flame graph", () => new FlameGraph(), true),
  hasProfiles && tab("top-down", "Top-down", topDownView, true),
  hasProfiles && tab("bottom-up", "Bottom-up", bottomUpView, true),
  hasProfiles && tab("functions", "Functions", functionsView, true),
  data.syscalls.rows.length > 0 &&
    tableTab("syscalls", "System calls", "syscall-time", () =>
      callsView("syscalls", data.syscalls),
    ),
  data.timedCalls.rows.length > 0 &&
    tableTab("timed-calls", "Timed calls", "call-time", () =>
      callsView("timed-calls", data.timedCalls),
    ),
  !isDifference &&
    !!allocatedTally &&
    tableTab("allocations", "Allocations", "alloc-bytes", allocationsView),
  !isDifference &&
    data.profiles.some(({ tallies }) => tallies[0].labels.length > 1) &&
    tab("labels", "Labels", labelsView, true),
  hasProfiles && !isDifference && tab("code", "Code", codeView, true),
  !!data.counters && tab("counters", "Counters", countersView.bind(null, data.counters)),
  tab("about", isDifference ? "Recordings" : "Recording", aboutView),
].filter((each) => each !== false);

function currentTab() {
  // A graph of timed calls has only their callers. Their table leads to the slow ones.
  const opensOnCalls = !state.weight && data.profiles[data.opening]?.weight === "call-time";
  const wanted = state.view || (opensOnCalls ? "timed-calls" : "");
  return tabs.find(({ id }) => id === wanted) ?? tabs[0];
}

/** Lost samples are always worth a word; a few cut stacks or unnamed frames are not. */
function qualityBadges() {
  return data.recordings.flatMap((recording, side) => {
    const gaps = gapsOf(recording)
      .filter(({ part, whole, short }) => part && (short === "lost" || part >= whole / 100))
      .map(
        ({ part, whole, short }) => `${Number(((100 * part) / whole).toPrecision(2))}% ${short}`,
      );
    if (recording.endsEarly) gaps.push("ends early");
    if (recording.warnings.length) gaps.push(spellSeveral(recording.warnings.length, "warning"));
    const text = (isDifference ? ["Before: ", "After: "][side] : "") + gaps.join(" · ");
    return gaps.length ? [button({ class: "badge" }, () => go({ view: "about" }), text)] : [];
  });
}

function heading() {
  const { command, host, kernel, architecture, cpus, duration } = data.recordings[AFTER];
  const files = data.recordings.map((_, side) => fileName(side)).join(" → ");
  const length = duration || (data.counters?.ends.at(-1) ?? 0);
  const machine = [
    host,
    kernel && `Linux ${kernel}`,
    architecture,
    cpus && spellSeveral(cpus, "CPU"),
    length && spellRoughly(length, "time"),
  ];
  const bars = [16, 11, 5].map((width, row) =>
    svg("rect", { width, height: 4, y: 1 + 5 * row, rx: 1.5 }),
  );
  const flip = () => go({ theme: isDark() ? "light" : "dark" });
  document.title = `${files} · dwell`;
  return html(
    "header",
    { id: "top" },
    html("span", { class: "brand" }, svg("svg", { viewBox: "0 0 16 16" }, ...bars), "dwell"),
    html("h1", {}, files),
    html("code", { title: spellCommand(command) }, spellCommand(command)),
    html("span", { class: "hint" }, machine.filter(Boolean).join(" · ")),
    ...qualityBadges(),
    button({ id: "theme", title: "Light or dark", "aria-label": "Light or dark" }, flip, html("i")),
  );
}

/** The total in sight: with the one before it, or with what is 100% if that is more. */
function totalText() {
  const { unit } = currentProfile();
  const totals = selection().map(({ total }) => total[0]);
  const { whole } = selection()[AFTER];
  const shown = html("b", {}, amountElement(totals[AFTER], unit));
  if (!isDifference) return [shown, whole > totals[0] && ` of ${spellAmount(whole, unit)}`];
  const growth = totals[0] > 0 && ` (${spellSigned(totals[1] / totals[0] - 1, spellShare)})`;
  return [html("b", {}, amountElement(totals[0], unit)), " → ", shown, growth];
}

/** What narrows the profile; each can be taken away. */
function chips() {
  const [range, lane] = [currentRange(), data.timeline.lanes[currentLane()]];
  // The page knows when live bytes were allocated, but not when the others were freed.
  const isState = currentTab().showsProfile && currentProfile().weight === "live-bytes";
  const times = range?.map(spellSliceTime).join(" – ");
  return [
    range &&
      button(
        { id: "range", class: "chip", title: isState ? "" : spellTimeOption(range) },
        () => go({ range: "" }),
        isState ? `allocated in ${times}, live at the end` : times,
      ),
    lane && button({ id: "thread", class: "chip" }, () => go({ thread: "" }), laneName(lane)),
    answerChip(),
    ...narrowingChips(),
  ];
}

/** @returns {View} */
function profileBar() {
  const choices = weightNames.map((value) => {
    const help = data.profiles.find(({ weight }) => weight === value)?.help;
    return { value, text: value, help };
  });
  const weights = segmented("Weight", choices, (weight) => go({ weight }));
  const comparisons = segmented(
    "Compare",
    [
      { value: "", text: "Compare shares", help: "Each as a part of its own recording" },
      { value: "amounts", text: "amounts", help: "The weights themselves" },
    ],
    (compare) => go({ compare }),
  );
  const controls = narrowingControls();
  const events = html("select", { id: "event", "aria-label": "Event" });
  const [help, total, narrowing] = [
    html("span", { class: "hint" }),
    html("span", { id: "total" }),
    html("span", { class: "legend" }),
  ];
  events.addEventListener("change", () => go({ event: events.value }));
  return {
    panel: html(
      "section",
      { id: "profile", "aria-label": "Weight and filters" },
      weights.element,
      events,
      controls.panel,
      help,
      isDifference && comparisons.element,
      narrowing,
      total,
    ),
    update() {
      const profile = currentProfile();
      const siblings = data.profiles.filter(({ weight }) => weight === profile.weight);
      weights.show(profile.weight);
      comparisons.show(state.compare === "amounts" ? "amounts" : "");
      refill(
        events,
        siblings.map(({ event }) => html("option", { value: event }, event)),
      );
      events.value = profile.event;
      events.hidden = !profile.event;
      controls.update();
      help.textContent = help.title = profile.help;
      narrowing.parentElement?.classList.toggle("chips-only", !currentTab().showsProfile);
      refill(narrowing, chips());
      refill(total, totalText());
    },
  };
}

const frame = {
  answer: answerView(),
  profileViews: hasProfiles
    ? [profileBar(), ...(data.timeline.slices > 1 ? [new Timeline()] : [])]
    : [],
  notice: html("p", { id: "notice", role: "region", "aria-label": "Notes" }),
  tabs: html(
    "div",
    { role: "tablist", "aria-label": "Views" },
    ...tabs.map(({ element }) => element),
  ),
  found: html("span", { id: "found", class: "hint", "aria-live": "polite" }),
  nextMatch: button(
    { id: "next-match", class: "link", title: "Heaviest first (n)" },
    showNextMatch,
    "Next match",
  ),
  tools: html("span", { class: "legend" }),
  search: html("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    spellcheck: "false",
  }),
  panel: html("div", { id: "panel", class: "card", role: "tabpanel" }),
};

/** @type {?Tab} */
let shownTab = null;

/** An element that leaves the document forgets how far it was scrolled, so its tab remembers. */
function showTab() {
  const next = currentTab();
  next.left.sort = state.sort;
  if (next === shownTab) return;
  const { panel, tools = [] } = next.view();
  if (shownTab) shownTab.left.scroll = scrollPositions();
  shownTab = next;
  refill(frame.panel, [panel, nothingView.panel]);
  refill(frame.tools, tools);
  frame.panel.setAttribute("aria-labelledby", next.element.id);
  restoreScroll(next.left.scroll);
  for (const { element } of tabs) {
    element.ariaSelected = String(element === next.element);
    element.tabIndex = element === next.element ? 0 : -1;
  }
}

function render() {
  keepingFocus(draw);
}

function draw() {
  const { id, showsProfile, showsTimeline, view } = currentTab();
  const isEmpty = !hasProfiles && !data.counters;
  const notices = [
    ...(isEmpty ? ["This recording has nothing to show under any weight."] : []),
    ...(id === "about" ? [] : mergers()),
    ...(showsProfile ? [...narrowingRemarks(), ...profileRemarks()] : []),
    ...(showsTimeline && !showsProfile ? tableRemarks() : []),
  ];
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  tooltip.hide();
  frame.answer.update();
  frame.notice.textContent = notices.join(" ");
  for (const { panel, update } of frame.profileViews) {
    // A range or a thread does not narrow the code.
    panel.hidden = !showsTimeline || (id === "code" && panel.id !== "profile");
    if (!panel.hidden) update();
  }
  frame.search.hidden = id === "about" || id === "code";
  if (frame.search.value.trim() !== state.search) frame.search.value = state.search;
  const seeksFunctions = showsProfile && id !== "labels" && id !== "code" && !!state.search;
  const hasMatch = seeksFunctions && searchedPaths().below[0] > 0;
  const found = hasMatch ? `${spellShare(shareOfWhole(searchedWeight()))} matches` : "No match";
  frame.found.textContent = seeksFunctions ? found : "";
  frame.nextMatch.hidden = !hasMatch || !view().showNextMatch;
  drawer.update();
  nothingView.update(showsProfile && id !== "code");
  showTab();
  view().panel.classList.toggle("covered", !nothingView.panel.hidden);
  view().update();
}

function showNextMatch() {
  if (state.search) currentTab().view().showNextMatch?.();
}

function showKeys() {
  go({ view: "about" });
  document.getElementById("keys")?.scrollIntoView({ block: "nearest" });
}

function listenToKeys() {
  /** @param {number} index */
  const chooseTab = (index) => {
    const { element } = tabs[(index + tabs.length) % tabs.length];
    element.click();
    return element;
  };
  onKeys(frame.tabs, {
    ArrowLeft: () => chooseTab(tabs.indexOf(currentTab()) - 1).focus(),
    ArrowRight: () => chooseTab(tabs.indexOf(currentTab()) + 1).focus(),
  });
  onKeys(frame.search, { Enter: focusView, Escape: () => !!state.search && go({ search: "" }) });
  /** @type {Record<string, () => void>} */
  const keys = { "/": () => frame.search.focus(), "?": showKeys, n: showNextMatch };
  tabs.forEach((_, index) => {
    keys[index + 1] = () => {
      chooseTab(index);
      focusView();
    };
  });
  if (hasProfiles) {
    const next = () => (weightNames.indexOf(currentProfile().weight) + 1) % weightNames.length;
    keys.w = () => currentTab().showsProfile && go({ weight: weightNames[next()] });
  }
  keys.Escape = () => !!state.span && go({ span: "" });
  onKeys(document.body, keys);
}

/** All that is typed in one visit to the field is one step for the Back button. */
function listenToSearch() {
  let isTyping = false;
  frame.search.addEventListener("blur", () => (isTyping = false));
  frame.search.addEventListener("input", () => {
    go({ search: frame.search.value.trim() }, { isSmallStep: isTyping && !!state.search });
    isTyping = true;
  });
}

function start() {
  const stage = html("main", { id: "stage" }, frame.panel, drawer.panel);
  const bar = html("nav", {}, frame.tabs, frame.tools, frame.found, frame.nextMatch, frame.search);

  const above = frame.profileViews.map(({ panel }) => panel);
  document.body.append(
    heading(),
    frame.answer.panel,
    bar,
    ...above,
    frame.notice,
    stage,
    tooltip.element,
  );
  listenToSearch();
  frame.panel.addEventListener("scroll", () => note(), { capture: true });
  addEventListener("popstate", showEntry);
  addEventListener("resize", render);
  prefersDark.addEventListener("change", render);
  showEntry();
  listenToKeys();
  // A task queued from a frame's callback runs once that frame is painted.
  requestAnimationFrame(() => setTimeout(() => performance.mark("ready")));
}

start();
