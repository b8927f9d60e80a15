// The annotated functions that the page holds, and which place in them a view opens on.

/**
 * For each profile that has any. The total counts a stack once, though it be in both the others.
 * @typedef {[profile: number, self: number, under: number, total: number][]} Costs
 */

/** @typedef {["i", offset: number, text: string, costs: Costs]} InstructionRow */

/**
 * The line of the instructions that follow or, with `inlined`, the line that called that function.
 * @typedef {["s", depth: number, place: string, text: string, inlined: string]} SourceRow
 */

/** @typedef {["g", leftOut: number]} GapRow */
/** @typedef {[place: string, text: string, inlinedFunction: string, costs: Costs]} SourceLine */

/**
 * A function as the compiler left it, with the figures of `dwell annotate`.
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} file
 * @property {string[]} notes
 * @property {number[]} functions those that lead here: itself, and what was inlined into it
 * @property {number[]} heats for each profile, what `annotate` ranks functions by
 * @property {number[]} ranksByTotal for each profile, 1 if Self does not tell what is hottest
 * @property {Costs} costs
 * @property {SourceLine[]} lines
 * @property {(InstructionRow | SourceRow | GapRow)[]} rows
 */

/**
 * @typedef {object} Code
 * @property {boolean} hasSource
 * @property {Listing[]} listings
 * @property {{file: string, reason: string}[]} unread the binaries whose code could not be had
 */

function profileNumber() {
  return data.profiles.indexOf(currentProfile());
}

/** @param {Costs} costs */
function costOf(costs) {
  const number = profileNumber();
  const [, self, under, total] = costs.find(([profile]) => profile === number) ?? [0, 0, 0, 0];
  return { self, under, total };
}

/**
 * Those that have any cost, in the order of `dwell annotate`.
 * @template {{costs: Costs}} T
 * @param {Listing} listing @param {T[]} items
 */
function hottestFirst(listing, items) {
  const bySelf = Number(!listing.ranksByTotal[profileNumber()]);
  return items
    .map((item) => ({ ...item, ...costOf(item.costs) }))
    .filter(({ total }) => total)
    .sort((a, b) => bySelf * (b.self - a.self) || b.total - a.total);
}

/** Each with its line, and the inlined functions that it lies in. @param {Listing} listing */
function instructionsOf(listing) {
  /** @type {SourceRow[]} */
  let headings = [];
  return listing.rows.flatMap((row) => {
    if (row[0] === "s") headings = [...headings.slice(0, row[1]), row];
    if (row[0] !== "i") return [];
    const within = headings.map((heading) => heading[4]);
    return [{ offset: row[1], costs: row[3], place: headings.at(-1)?.[2], within }];
  });
}

/** Without the " [file.c]" that tells namesakes apart. @param {number} index */
function plainName(index) {
  return data.functions[index][0].replace(/ \[[^\]]+\]$/, "");
}

/** As the other tabs have it. @param {Listing} listing */
function listingName({ name, functions }) {
  const own = functions.find((index) => "uk".includes(data.functions[index][2]));
  return own ? functionName(own) : name;
}

/** None unless the function is an inlined one. @param {Listing} listing @param {number} index */
function inlinedInstructions(listing, index) {
  if (data.functions[index]?.[2] !== "i") return [];
  const name = plainName(index);
  return instructionsOf(listing).filter(({ within }) => within.includes(name));
}

/** All that have weight, and `wanted` in any case; hottest first. @param {Listing} [wanted] */
function rankedListings(wanted) {
  const number = profileNumber();
  const total = (/** @type {Listing} */ { costs }) => costOf(costs).total;
  return data.code.listings
    .filter((listing) => listing === wanted || total(listing))
    .sort((a, b) => b.heats[number] - a.heats[number] || total(b) - total(a));
}

/** The function whose code was asked for, or -1. */
function codeFunction() {
  const index = indexIn(state.code, data.functions.length);
  return index > 0 && isFrame(index) ? index : -1;
}

/** Those that hold a function's code, the one where it weighs most first. @param {number} index */
function listingsOf(index) {
  const weightIn = (/** @type {Listing} */ listing) =>
    sum(inlinedInstructions(listing, index).map(({ costs }) => costOf(costs).total));
  const holding = data.code.listings.filter(({ functions }) => functions.includes(index));
  const ranked = rankedListings().filter((listing) => holding.includes(listing));
  return ranked.length ? ranked.sort((a, b) => weightIn(b) - weightIn(a)) : holding;
}

/** @returns {Listing | undefined} */
function currentListing() {
  const { listings } = data.code;
  const named = listings[indexIn(state.listing, listings.length)];
  return named ?? (codeFunction() < 0 ? rankedListings() : listingsOf(codeFunction()))[0];
}

/** The one that was chosen, or else the hottest of the function. @param {Listing} listing */
function currentInstruction(listing) {
  const all = instructionsOf(listing);
  return (
    all.find(({ offset }) => String(offset) === state.instruction) ??
    hottestFirst(listing, inlinedInstructions(listing, codeFunction()))[0] ??
    hottestFirst(listing, all)[0]
  );
}

/** The function itself, or the one that it was inlined into where it weighs most. */
function hostFunction(/** @type {number} */ index) {
  const { total } = selection()[AFTER];
  let best = 0;
  for (let path = 1; path < paths.count; path++) {
    if (paths.function[path] === index && (!best || total[path] > total[best])) best = path;
  }
  while (best && data.functions[paths.function[best]][2] === "i") best = paths.caller[best];
  return ["u", "k"].includes(data.functions[paths.function[best]][2])
    ? paths.function[best]
    : index;
}

/** Without a name, it is for all of the file's functions. @param {string} file */
function annotateCommand(file, name = "") {
  const { weight, event, tallies } = currentProfile();
  const hasSiblings = data.profiles.filter((each) => each.weight === weight).length > 1;
  return spellCommand([
    ...["dwell", "annotate", "-i", data.recordings[AFTER].file],
    ...(weight === "period" ? [] : ["--weight", weight]),
    ...(hasSiblings ? ["--event", event] : []),
    ...(tallies[AFTER].idle ? ["--hide-idle"] : []),
    ...(file ? ["-d", file] : []),
    ...(name.startsWith("-") ? ["--"] : []),
    ...(name ? [name] : []),
  ]);
}
