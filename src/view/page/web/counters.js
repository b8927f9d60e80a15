// What `stat record` counted: a card for each event, with its course over the intervals.

const LINE_COLOURS = 8;

/** @typedef {{place: number, values: (?number)[]}} Curve */

/** @param {number} place */
function placeColour(place) {
  return `var(--line-${place % LINE_COLOURS})`;
}

/** Steps, since a value holds for its whole interval. @param {(?number)[]} values @param {number[]} ends */
function stepPath(values, ends, /** @type {number} */ top, isFilled = false) {
  const x = (/** @type {number} */ at) =>
    ((1000 * (ends[at] ?? 0)) / ends[ends.length - 1]).toFixed(1);
  const steps = values.map((value, at) => {
    const y = (100 - (100 * (value ?? 0)) / top).toFixed(1);
    if (value === null && !isFilled) return "";
    const continues = isFilled || (at > 0 && values[at - 1] !== null);
    return `${continues ? "V" : `M${x(at - 1)} `}${y}H${x(at)}`;
  });
  return isFilled ? `M0 100${steps.join("")}V100Z` : steps.join("");
}

/**
 * @param {Counters} counters @param {string} title @param {Curve[]} curves
 * @param {(curve: Curve, point: number) => string} spellPoint
 */
function plot({ ends, places }, title, curves, spellPoint) {
  const length = ends[ends.length - 1];
  const highest = largest(curves.map(({ values }) => largest(values))) || 1;
  const step = roundStep(highest / 8);
  const top = 2 * step * Math.ceil(highest / step / 2);
  const lines = curves.map(({ place, values }) =>
    svg("path", {
      class: "curve",
      d: stepPath(values, ends, top),
      style: `stroke: ${placeColour(place)}`,
    }),
  );
  const [{ place, values }] = curves;
  const fill = { class: "area", style: `fill: ${placeColour(place)}` };
  const area =
    curves.length === 1 && svg("path", { ...fill, d: stepPath(values, ends, top, true) });
  const marker = html("div", { class: "marker", hidden: "" });
  const levels = [top, top / 2, 0].map((level) => html("span", {}, spellRoughly(level, "count")));
  const field = html(
    "div",
    { class: "field", tabindex: 0, role: "img", "aria-label": title },
    html("div", { class: "levels", "aria-hidden": "true" }, ...levels),
    marker,
    svg("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" }, area, ...lines),
    timeTicks(length, 7),
  );
  let point = 0;

  /** @param {number} wanted */
  function showPoint(wanted) {
    point = clamp(wanted, 0, ends.length - 1);
    const [start, end] = [ends[point - 1] ?? 0, ends[point]];
    marker.style.cssText = `left: ${(100 * start) / length}%; width: ${(100 * (end - start)) / length}%`;
    marker.hidden = false;
    const ranked = [...curves].sort((a, b) => (b.values[point] ?? 0) - (a.values[point] ?? 0));
    const facts = ranked
      .slice(0, LINE_COLOURS)
      .map(
        (curve) => /** @type {Fact} */ ([places[curve.place] || "All", spellPoint(curve, point)]),
      );
    const { right, top: clientY } = marker.getBoundingClientRect();
    const times = `${spellAmount(start, "time")} to ${spellAmount(end, "time")}`;
    tooltip.show({ clientX: right, clientY }, html("h3", {}, times), factList(facts));
  }

  field.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = field.getBoundingClientRect();
    const time = clamp((clientX - left) / width, 0, 1) * length;
    showPoint(ends.findIndex((end) => end >= time));
  });
  for (const name of ["pointerleave", "blur"]) {
    field.addEventListener(name, () => {
      marker.hidden = true;
      tooltip.hide();
    });
  }
  field.addEventListener("focus", () => showPoint(point));
  onKeys(field, { ArrowLeft: () => showPoint(point - 1), ArrowRight: () => showPoint(point + 1) });
  return html("figure", {}, html("figcaption", {}, title), field);
}

/** @param {Counters} counters @param {CounterEvent} event @param {CounterLine[]} lines */
function eventPlots(counters, { unit, scale }, lines) {
  const { ends } = counters;
  const rates = lines.map(({ place, counts }) => ({
    place,
    values: counts.map(
      (count, at) => count && shareOf(count * scale * 1e9, ends[at] - (ends[at - 1] ?? 0)),
    ),
  }));
  /** @param {Curve} curve @param {number} point */
  const spellCounted = ({ place, values }, point) => {
    const count = lines.find((line) => line.place === place)?.counts[point] ?? null;
    if (count === null) return "not counted";
    return `${spellCount(count * scale)} ${unit} (${spellRoughly(values[point] ?? 0, "count")}/s)`;
  };
  const metrics = lines.flatMap(({ place, metric }) => (metric ? [{ place, ...metric }] : []));
  /** @param {Curve} curve @param {number} point */
  const spellMetric = ({ values }, point) => String(values[point] ?? "not counted");
  const metricPlot = metrics.length > 0 && plot(counters, metrics[0].unit, metrics, spellMetric);
  // A clock's rate is its metric over again.
  if (metrics[0]?.unit === "CPUs utilized") return [metricPlot];
  return [plot(counters, `${unit || "events"} per second`, rates, spellCounted), metricPlot];
}

/** Each place's total, where there is no plot to tell them apart. */
function placeTotals(
  /** @type {Counters} */ { places },
  /** @type {CounterLine[]} */ lines,
  scale = 1,
) {
  return factList(
    lines.map(({ place, total }) => [places[place], spellCount((total ?? 0) * scale)]),
  );
}

/** @param {Counters} counters @param {CounterEvent} event @param {number} place or -1 for all */
function eventCard(counters, event, place) {
  const lines = event.lines.filter((line) => place < 0 || line.place === place);
  const counted = lines.filter(({ total }) => total !== null);
  const total = sum(counted.map((line) => line.total ?? 0)) * event.scale;
  const running = shareOf(sum(counted.map((line) => line.running)), counted.length);
  const metric = counted.length === 1 ? counted[0].metric : undefined;
  const remarks = [
    metric && `${Number(metric.total?.toPrecision(4))} ${metric.unit}`,
    running > 0 && running < 0.9999 && `scaled up from ${spellShare(running)} of the time`,
  ];
  const absence = lines.some(({ isSupported }) => isSupported) ? "not counted" : "not supported";
  const figure = counted.length
    ? html("b", {}, amountElement(total, "count"), " ", html("small", {}, event.unit))
    : html("span", { class: "hint" }, absence);
  const hasPlots = counters.hasIntervals && counted.length > 0;
  return html(
    "section",
    { class: "counter" },
    html("header", {}, html("h2", {}, html("code", {}, event.name)), figure),
    html("p", { class: "hint" }, remarks.filter(Boolean).join(" · ")),
    ...(hasPlots ? eventPlots(counters, event, counted) : []),
    !hasPlots && counted.length > 1 && placeTotals(counters, counted, event.scale),
  );
}

/** @param {Counters} counters @returns {View} */
function countersView(counters) {
  const { places, events, hasIntervals } = counters;
  const options = places.map((name, value) => html("option", { value }, name));
  const all = html("option", { value: "" }, "All");
  const choice = furnish(html("select"), { id: "place", "aria-label": "Place" }, [all, ...options]);
  const isKeyed = hasIntervals && places.length > 1 && places.length <= LINE_COLOURS;
  const legend = isKeyed ? places.map((name, place) => legendItem(name, placeColour(place))) : [];
  const panel = html("div", { class: "scroller cards" });
  choice.addEventListener("change", () => go({ place: choice.value }));
  return {
    panel,
    tools: [html("span", { class: "legend" }, ...legend), places.length > 1 && choice],
    update: remembered(
      () => [state.place, state.search],
      () => {
        const place = indexIn(state.place, places.length);
        const shown = events.filter(({ name }) => matchesSearch(name));
        choice.value = place < 0 ? "" : String(place);
        refill(
          panel,
          shown.map((event) => eventCard(counters, event, place)),
        );
      },
    ),
  };
}
