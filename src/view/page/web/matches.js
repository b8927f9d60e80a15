// Where in a tree the matches of the search are.

/** For each path, whether it or one of its callers matches, and whether it or a callee does. */
const searchedPaths = remembered(
  () => [selection(), state.search],
  () => {
    const isSearched = searchedFunctions();
    const [before, after] = [selection()[0].total, selection()[AFTER].total];
    const above = Uint8Array.from(paths.function, (callee, path) =>
      Number(isSearched[callee] && before[path] + after[path] > 0),
    );
    const below = above.slice();
    for (let path = 1; path < paths.count; path++) above[path] |= above[paths.caller[path]];
    for (let path = paths.count - 1; path > 0; path--) below[paths.caller[path]] |= below[path];
    return { above, below };
  },
);

/** Whether it, or any branch that grows from it, matches. @param {Branch} branch */
function holdsMatch({ direction, trails }) {
  const holds = searchedPaths()[direction === TO_CALLEES ? "below" : "above"];
  return trails.at.some((path) => holds[path]);
}

/** The branches that match, heaviest first. @param {Branch} root @param {number} side */
function* matchesUnder(root, side) {
  // Lightest first. No branch outweighs its parent, so the last outweighs all that are still to come.
  const waiting = [root];
  for (let branch = waiting.pop(); branch; branch = waiting.pop()) {
    if (searchedFunctions()[branch.function]) yield branch;
    for (const child of [...branch.children].reverse()) {
      if (!child.weights[side] || !holdsMatch(child)) continue;
      let at = waiting.length;
      while (at && waiting[at - 1].weights[side] > child.weights[side]) at--;
      waiting.splice(at, 0, child);
    }
  }
}

/**
 * Each call of the result gives the next match, and after the lightest the heaviest again.
 * @param {() => Branch} root @param {() => number} side
 */
function matchTour(root, side = () => AFTER) {
  const tour = remembered(
    () => [root(), side(), state.search],
    () => ({ matches: matchesUnder(root(), side()) }),
  );
  return () => {
    const next = tour().matches.next().value;
    if (next) return next;
    tour().matches = matchesUnder(root(), side());
    return tour().matches.next().value ?? null;
  };
}

/** The weight of the paths that pass through any function that is searched for. */
function searchedWeight() {
  const { above } = searchedPaths();
  return selection()[AFTER].ending.reduce((all, weight, path) => all + above[path] * weight, 0);
}
