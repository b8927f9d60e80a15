// How amounts and names are spelled: as `dwell report` spells them.

const SCALES = {
  time: { step: 1000, decimals: 3, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, decimals: 2, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
  count: { step: 1000, decimals: 0, names: ["", "K", "M", "G", "T"] },
};
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @param {number} count */
function spellCount(count) {
  return GROUPED.format(count);
}

/** @param {number} count @param {string} noun */
function spellSeveral(count, noun) {
  return `${spellCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} amount @param {Unit} unit */
function scaled(amount, unit) {
  const { step, names } = SCALES[unit];
  let [value, power] = [amount, 0];
  for (; Math.abs(value) >= step && power + 1 < names.length; power++) value /= step;
  return { value, power, name: names[power] };
}

/** @param {number} amount @param {Unit} unit */
function spellAmount(amount, unit) {
  if (unit === "count") return spellCount(amount);
  const { value, power, name } = scaled(amount, unit);
  return `${value.toFixed(power ? SCALES[unit].decimals : 0)} ${name}`;
}

/** For an axis, or a figure in passing. @param {number} amount @param {Unit} unit */
function spellRoughly(amount, unit, digits = 3) {
  const { value, name } = scaled(amount, unit);
  return `${Number(value.toPrecision(digits))} ${name}`.trim();
}

/** @param {number} part @param {number} whole */
function shareOf(part, whole) {
  return whole ? part / whole : 0;
}

/** @param {number} share */
function spellShare(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/** @param {number} change @param {(size: number) => string} spell */
function spellSigned(change, spell) {
  const size = spell(Math.abs(change));
  return size === spell(0) ? size : (change > 0 ? "+" : "−") + size;
}

/** Holds the exact number too. @param {number} amount @param {Unit} unit */
function amountElement(amount, unit) {
  const exact = unit === "count" ? undefined : `${spellCount(amount)} ${SCALES[unit].names[0]}`;
  return html("data", { value: amount, title: exact }, spellAmount(amount, unit));
}

/** @param {number} index */
function functionName(index) {
  const [name, , kind] = data.functions[index];
  return kind === "i" ? `${name} (inlined)` : name;
}

/** Where it is, or what it is. @param {number} index */
function functionPlace(index) {
  const [, file, kind] = data.functions[index];
  if (kind === "t") return index ? file || "thread" : "";
  return kind === "n" ? "unnamed code" : file;
}

/** The least of 1, 2, 5, 10, 20... that is at least `least`. @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/** Round times from 0 up to `length`, placed along their parent. @param {number} length */
function timeTicks(length, most = 12) {
  const step = Math.max(1, roundStep(length / most));
  const ticks = [];
  for (let time = 0; time < length * 0.96; time += step) {
    const text = time ? spellRoughly(time, "time", 4) : "0";
    ticks.push(html("span", { style: `left: ${(100 * time) / length}%` }, text));
  }
  return html("div", { class: "ticks", "aria-hidden": "true" }, ...ticks);
}
