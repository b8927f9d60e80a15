// What narrows a profile besides time and thread: labels, functions, and hiding idle time.

/** The labels of the current weight that have any value. */
const currentLabels = remembered(
  () => [currentProfile()],
  () => {
    const all = currentProfile().tallies.flatMap(({ labels }) => labels);
    const used = all.filter(({ values }) => values.some((value) => value !== "-"));
    return used.filter((label) => used.find(({ name }) => name === label.name) === label);
  },
);

/** @param {Tally} tally @param {string} name */
function labelIndex(tally, name) {
  return tally.labels.findIndex((label) => label.name === name);
}

/** @param {Tally} tally @param {number} row */
function setOfRow(tally, row) {
  return tally.rowSets[row] ?? 0;
}

/** @param {Tally} tally @param {string} name @returns {string[]} the label's value in each set */
function valuesOfSets(tally, name) {
  const at = labelIndex(tally, name);
  return tally.sets.map((set) => (at < 0 ? "-" : tally.labels[at].values[set[at]]));
}

/** Stacks already start with the thread's name, unless two recordings are compared. */
function groupingLabels() {
  return currentLabels().filter(({ name }) => isDifference || name !== "comm");
}

function currentGroup() {
  return groupingLabels().find(({ name }) => name === state.group);
}

/** With those that are for other weights. @returns {Record<string, string>} */
function wantedValues() {
  try {
    const entries = Object.entries(JSON.parse(state.where));
    return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
  } catch {
    return {};
  }
}

/** The pairs of a label and a value that apply to the current weight. */
function keptValues() {
  const { tallies } = currentProfile();
  return Object.entries(wantedValues()).filter(([name]) =>
    tallies.some((tally) => labelIndex(tally, name) >= 0),
  );
}

/** `where` after some changes; undefined drops a label. @param {Record<string, string | undefined>} changes */
function whereWith(changes) {
  const text = JSON.stringify({ ...wantedValues(), ...changes });
  return text === "{}" ? "" : text;
}

/** What a root of the graph stands for, unless that is all that is kept. @param {number} index */
function valueOfRoot(index) {
  if (!index || isFrame(index)) return null;
  const [value, label] = data.functions[index];
  const name = label || "comm";
  return wantedValues()[name] === value ? null : { [name]: value };
}

/** Whether a click on it filters. @param {number} index */
function isGroupValue(index) {
  return index >= RECORDED_FUNCTIONS && !!valueOfRoot(index);
}

/** @param {number} index */
function keepValueOfRoot(index) {
  go({ where: whereWith(valueOfRoot(index) ?? {}) });
}

functionActions.push({
  text: "Keep only this",
  help: "Leave out every other value",
  key: "k",
  applies: (index) => !!valueOfRoot(index),
  run: keepValueOfRoot,
});

/** @param {number[]} set */
function isIdleSet(set) {
  return set[set.length - 1] === 1;
}

function hasIdleTime() {
  return currentProfile().tallies.some(({ sets }) => sets.some(isIdleSet));
}

function hidesIdle() {
  return state.idle === "hidden" && hasIdleTime();
}

/**
 * For each recorded path, whether it passes through one of some functions. As in `report --focus`,
 * a function goes by its name, so its inlined copies count too.
 * @param {number[]} functions
 */
function pathsThrough(functions) {
  const names = new Set(functions.map((index) => data.functions[index][0]));
  const matches = data.functions.map(([name], index) => isFrame(index) && names.has(name));
  const passes = new Uint8Array(recordedPaths.count);
  for (let path = 1; path < passes.length; path++) {
    passes[path] = passes[recordedPaths.caller[path]] || Number(matches[data.callees[path]]);
  }
  return passes;
}

/** An idle row is no part of 100%. A row that is filtered out still is. */
const [KEPT, FILTERED, IDLE] = [0, 1, 2];

/** For each recording, what becomes of each row. The range and the thread play no part. */
const rowFates = remembered(
  () => [currentProfile(), state.where, state.focus, state.ignore, state.line, hidesIdle()],
  () => {
    const [focused, ignored] = [chosenFunctions("focus"), chosenFunctions("ignore")].map((list) =>
      list.length ? pathsThrough(list) : null,
    );
    const isHidingIdle = hidesIdle();
    return currentProfile().tallies.map((tally) => {
      const fates = tally.sets.map((set) => (isHidingIdle && isIdleSet(set) ? IDLE : KEPT));
      const mark = markedPiece()?.mark;
      tally.setMarks?.forEach((marks, set) => {
        if (mark && !(marks & mark)) fates[set] ||= FILTERED;
      });
      for (const [name, wanted] of keptValues()) {
        valuesOfSets(tally, name).forEach((value, set) => {
          if (value !== wanted) fates[set] ||= FILTERED;
        });
      }
      return new Uint8Array(tally.rows.length).map((_, at) => {
        const path = tally.rows[at][0];
        const isOut = ignored?.[path] || (focused && !focused[path]);
        return fates[setOfRow(tally, at)] || (isOut ? FILTERED : KEPT);
      });
    });
  },
);

/** Of one of the current profile's tallies. @param {Tally} tally */
function keptRows(tally) {
  const fates = rowFates()[currentProfile().tallies.indexOf(tally)];
  return tally.rows.filter((_, at) => fates[at] === KEPT);
}

/** While idle time is hidden, the lanes that have next to nothing else. Starting takes some time. */
const idleLanes = remembered(
  () => [currentProfile(), hidesIdle()],
  () => {
    const [tally] = currentProfile().tallies;
    const [idle, busy] = [0, 1].map(() => new Float64Array(data.timeline.lanes.length));
    if (hidesIdle()) {
      tally.rows.forEach((row, at) => {
        const sums = isIdleSet(tally.sets[setOfRow(tally, at)]) ? idle : busy;
        sums[row[1]] += weightWithin(row, 2, null);
      });
    }
    // Not every weight counts running, but a thread that ran did not only idle.
    data.timeline.lanes.forEach((lane, at) => (busy[at] = Math.max(busy[at], runningTime(lane))));
    const all = sum(busy);
    return new Set(
      [...idle.keys()].filter(
        (lane) => idle[lane] && 100 * busy[lane] <= Math.min(idle[lane], all),
      ),
    );
  },
);

/** @param {number} lane */
function isLaneHidden(lane) {
  return idleLanes().has(lane) && lane !== currentLane();
}

/** Those of the labels and the functions. */
function narrowingChips() {
  /** @param {string} text @param {Partial<State>} changes */
  const chip = (text, changes) => button({ class: "chip", title: text }, () => go(changes), text);
  const functions = /** @type {const} */ (["focus", "ignore"]).flatMap((key) =>
    chosenFunctions(key).map((index, _, all) =>
      chip(`${key}: ${data.functions[index][0]}`, {
        [key]: all.filter((each) => each !== index).join("."),
      }),
    ),
  );
  const values = keptValues().map(([name, value]) =>
    chip(`${name}: ${value}`, { where: whereWith({ [name]: undefined }) }),
  );
  return [...values, ...functions];
}

/** What hiding leaves out, and what the page could not keep apart. */
function narrowingRemarks() {
  const { tallies, unit } = currentProfile();
  const idle = selection().map((side) => spellAmount(side.idle, unit));
  const lanes = idleLanes().size ? `, with ${spellSeveral(idleLanes().size, "idle lane")}` : "";
  const inUse = [state.group, ...Object.keys(wantedValues())];
  const shortened = currentLabels().filter(
    ({ name, merged }) => merged && (state.view === "labels" || inUse.includes(name)),
  );
  const isByFunction = chosenFunctions("focus").length + chosenFunctions("ignore").length > 0;
  return [
    hidesIdle() && `Hidden: ${idle.join(" → ")} that threads waited for work${lanes}.`,
    ...shortened.map(
      ({ name, merged }) => `The ${spellCount(merged)} lightest values of ${name} are [other].`,
    ),
    isByFunction &&
      tallies.some((tally) => tally.merged) &&
      "Focus and ignore cannot see the calls inside [merged].",
  ].filter((text) => typeof text === "string");
}

/** "Group by" and "Hide idle", each where the weight has a use for it. @returns {View} */
function narrowingControls() {
  const groups = html("select", { id: "group" });
  const groupBy = html("label", {}, "Group by ", groups);
  const idle = html("input", { id: "idle", type: "checkbox" });
  const title = "Leave out the time that threads only waited for work";
  const hiding = html("label", { title }, idle, "Hide idle");
  const listGroups = remembered(
    () => [currentProfile()],
    () =>
      refill(groups, [
        html("option", { value: "" }, "nothing"),
        ...groupingLabels().map(({ name, help }) =>
          html("option", { value: name, title: help }, name),
        ),
      ]),
  );
  groups.addEventListener("change", () => go({ group: groups.value, zoom: "", cursor: "" }));
  idle.addEventListener("change", () => go({ idle: idle.checked ? "hidden" : "" }));
  return {
    panel: html("span", { id: "narrowing" }, groupBy, hiding),
    update() {
      listGroups();
      groups.value = currentGroup()?.name ?? "";
      groupBy.hidden = !groupingLabels().length || state.view === "code";
      hiding.hidden = !hasIdleTime();
      idle.checked = hidesIdle();
    },
  };
}
