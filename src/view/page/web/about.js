// The command, the machine, and all that is missing from the recording or from this page.

/** As a shell would take it. @param {string[]} words */
function spellCommand(words) {
  const quoted = (/** @type {string} */ word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return words.map(quoted).join(" ");
}

/** With its folder only if the other recording has the same name. @param {number} side */
function fileName(side) {
  const parts = data.recordings.map(({ file }) => file.split("/"));
  const isAmbiguous = isDifference && parts[0].at(-1) === parts[1].at(-1);
  return parts[side].slice(isAmbiguous ? -2 : -1).join("/");
}

/** @param {Recording} recording */
function gapsOf({ lost, samples, cutStacks, stacks, unnamedFrames, frames }) {
  return [
    {
      name: "Lost",
      part: lost,
      whole: lost + samples,
      of: `${spellCount(lost)} of ${spellSeveral(lost + samples, "sample")}`,
      short: "lost",
    },
    {
      name: "Cut short",
      part: cutStacks,
      whole: stacks,
      of: stacks ? "of the stacks that were unwound" : "no stack was unwound",
      short: "cut",
    },
    { name: "Unnamed", part: unnamedFrames, whole: frames, of: "of all frames", short: "unnamed" },
  ];
}

/** What was given up to make the page fit. */
function mergers() {
  const { timeline, syscalls, timedCalls, counters, leastShare } = data;
  const rows = syscalls.leftOut + timedCalls.leftOut;
  const others = timeline.lanes.find(({ threads }) => threads > 1);
  const joined = counters?.intervalsAPoint ?? 1;
  const least = `${Number((100 * leastShare).toPrecision(2))}%`;
  return [
    data.profiles.some(({ tallies }) => tallies.some(({ merged }) => merged)) &&
      `Call paths under ${least} of every profile are shortened to [merged].`,
    others && `The ${spellCount(others.threads)} lightest threads share one lane.`,
    rows > 0 && `The tables of calls lack their ${spellSeveral(rows, "smallest row")}.`,
    joined > 1 && `Each point of a plot joins ${spellCount(joined)} intervals.`,
  ].filter((text) => typeof text === "string");
}

/** What a reader must know of the profile in sight. */
function profileRemarks() {
  const { tallies, unit } = currentProfile();
  return tallies.flatMap(({ rows, hidden, merged, unobserved, idle, during }, side) => {
    const filtered = weightWithin(hidden, 0, null);
    const whole = filtered + sum(rows.map((row) => weightWithin(row, 2, null)));
    const untimed = currentRange() ? sum(rows.map((row) => row[2])) : 0;
    const where = isDifference
      ? ` of ${fileName(side)}`
      : ` of the whole profile${hidesIdle() ? ", idle included" : ""}`;
    /** @param {number} part @param {string} what */
    const remark = (part, what) =>
      part ? [`${spellShare(part / whole)}${where} (${spellAmount(part, unit)}) ${what}.`] : [];
    return [
      ...[during, idle]
        .filter(Boolean)
        .map((line) => `${isDifference ? `${fileName(side)}: ` : ""}${line}.`),
      ...remark(merged, "is on merged paths"),
      ...remark(filtered, "is hidden by the command's filters"),
      ...remark(unobserved >= whole / 100 ? unobserved : 0, "began or ended outside the recording"),
      ...remark(untimed, "has no time, and so is in no range"),
    ];
  });
}

/** @param {string} heading @param {Child[]} children */
function aboutSection(heading, ...children) {
  return html("section", {}, html("h2", {}, heading), ...children);
}

/** Its first line, and the rest on request. @param {string} warning */
function warningElement(warning) {
  const [first, ...rest] = warning.split("\n");
  if (!rest.length) return html("p", { class: "warning" }, first);
  const lines = rest.map((line) => html("p", {}, line));
  return html(
    "details",
    { class: "warning" },
    html("summary", {}, first.replace(/:$/, "")),
    ...lines,
  );
}

/** @param {Recording} recording @param {number} side */
function recordingSections(recording, side) {
  const { command, cpus, memoryKiB, duration, samples, warnings } = recording;
  const prefix = isDifference ? ["Before: ", "After: "][side] : "";
  const facts = factList([
    ["Command", command.length > 0 && html("code", {}, spellCommand(command))],
    ["Events", html("code", {}, recording.events.join(", "))],
    ["Length", duration > 0 && spellAmount(duration, "time")],
    ["Samples", samples > 0 && spellCount(samples)],
    ["Host", recording.host],
    ["Kernel", [recording.kernel, recording.architecture].filter(Boolean).join(", ")],
    [
      "Processor",
      [recording.processor, cpus && spellSeveral(cpus, "CPU")].filter(Boolean).join(", "),
    ],
    ["Memory", memoryKiB > 0 && spellRoughly(memoryKiB * 1024, "bytes")],
    ["Recorder", recording.recorder],
  ]);
  const gaps = gapsOf(recording).map(({ name, part, whole, of }) =>
    html(
      "div",
      { class: part ? "gap present" : "gap" },
      html("span", {}, name),
      html("b", {}, whole ? spellShare(part / whole) : "–"),
      html("small", {}, of),
    ),
  );
  const all = [
    ...(recording.endsEarly ? ["the file ends early, or was never finished"] : []),
    ...warnings,
  ];
  const notes = all.map(warningElement);
  return [
    aboutSection(prefix + fileName(side), facts),
    (!data.counters || notes.length > 0) &&
      aboutSection(
        "What is missing",
        !data.counters && html("div", { class: "gaps" }, ...gaps),
        ...notes,
      ),
  ];
}

/** @returns {View} */
function aboutView() {
  const { slices, sliceLength } = data.timeline;
  const steps = `Time is kept in ${spellSeveral(slices, "slice")} of ${spellRoughly(sliceLength, "time")}.`;
  const limits = [...(slices ? [steps] : []), ...mergers()];
  const panel = html(
    "div",
    { id: "about", class: "scroller cards", tabindex: 0 },
    ...data.recordings.flatMap(recordingSections),
    aboutSection(
      "Merged to fit this page",
      ...(limits.length ? limits : ["Nothing."]).map((text) => html("p", {}, text)),
    ),
    aboutSection("Keys", keyTable()),
  );
  return { panel, update() {} };
}
