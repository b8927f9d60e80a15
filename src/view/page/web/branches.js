// The trees that the flame graph and the tables show. A branch is worked out only when it is opened.

/**
 * A path that a branch stands for, and the one whose weight it has. They differ on the way up.
 * @typedef {{at: number[], origins: number[]}} Trails
 */

/**
 * @typedef {object} Direction
 * @property {(trails: Trails, follow: (at: number, origin: number) => void) => void} step
 * @property {"self" | "total"} weight what counts of each origin
 * @property {Direction} [next] for the branches below, if not the same
 */

/** @type {Direction} */
const TO_CALLEES = {
  weight: "total",
  step({ at }, follow) {
    for (const path of at) {
      for (let callee = paths.firstCallee[path]; callee; callee = paths.nextCallee[callee]) {
        follow(callee, callee);
      }
    }
  },
};

/** @param {Direction["weight"]} weight @returns {Direction} */
function toCallers(weight) {
  return {
    weight,
    step({ at, origins }, follow) {
      at.forEach((path, index) => {
        if (paths.caller[path]) follow(paths.caller[path], origins[index]);
      });
    },
  };
}

class Branch {
  /** @type {?Branch[]} */
  #children = null;

  /**
   * @param {number} callee its function
   * @param {Trails} trails @param {Direction} direction @param {?Branch} parent
   */
  constructor(callee, trails, direction, parent = null) {
    this.function = callee;
    this.trails = trails;
    this.direction = direction;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** One for each recording. */
    this.weights = this.#add(direction.weight);
  }

  /** @param {"self" | "total"} part */
  #add(part) {
    return selection().map((side) => {
      let weight = 0;
      for (const origin of this.trails.origins) weight += side[part][origin];
      return weight;
    });
  }

  /** What is left without its callees; null on the way up, where it has no meaning. */
  get selves() {
    return this.direction === TO_CALLEES ? this.#add("self") : null;
  }

  /** Heaviest first. @returns {Branch[]} */
  get children() {
    if (this.#children) return this.#children;
    const direction = this.direction.next ?? this.direction;
    const weights = selection().map((side) => side[direction.weight]);
    /** @type {Map<number, Trails>} */
    const byFunction = new Map();
    this.direction.step(this.trails, (at, origin) => {
      if (!weights[0][origin] && !weights[AFTER][origin]) return;
      const trails = byFunction.get(paths.function[at]);
      if (trails) {
        trails.at.push(at);
        trails.origins.push(origin);
      } else {
        byFunction.set(paths.function[at], { at: [at], origins: [origin] });
      }
    });
    this.#children = Array.from(
      byFunction,
      ([at, trails]) => new Branch(at, trails, direction, this),
    );
    return this.#children.sort(
      (a, b) => b.weights[AFTER] - a.weights[AFTER] || b.weights[0] - a.weights[0],
    );
  }

  /** The functions that lead here from the root. */
  get route() {
    const route = [];
    for (let step = /** @type {Branch} */ (this); step.parent; step = step.parent) {
      route.push(step.function);
    }
    return route.reverse();
  }

  /** The branch at the end of a route, or as far along it as there is one. @param {number[]} route */
  follow(route) {
    let branch = /** @type {Branch} */ (this);
    for (const callee of route) {
      const child = branch.children.find((each) => each.function === callee);
      if (!child) break;
      branch = child;
    }
    return branch;
  }
}

/** @param {number[]} list @returns {Trails} */
function trailsFrom(list) {
  return { at: list, origins: list };
}

/** A root whose children are the last functions of some paths. */
function rootOver(/** @type {number[]} */ list, /** @type {Direction} */ next) {
  /** @type {Direction["step"]} */
  const step = ({ at }, follow) => at.forEach((path) => follow(path, path));
  return new Branch(0, trailsFrom(list), { step, weight: next.weight, next });
}

const topDown = remembered(
  () => [selection()],
  () => new Branch(0, trailsFrom([0]), TO_CALLEES),
);

const bottomUp = remembered(
  () => [selection()],
  () => rootOver([...paths.caller.keys()].slice(1), toCallers("self")),
);

/** A branch for each function, with all of its calls taken together. */
const everyFunction = remembered(
  () => [selection()],
  () => {
    const calls = outermostPaths().filter((path) => isFrame(paths.function[path]));
    return rootOver(calls, TO_CALLEES).children;
  },
);

/** The weight of each function's own code at any depth of a recursion, in each recording. */
const functionSelves = remembered(
  () => [selection()],
  () =>
    selection().map(({ self }) => {
      const byFunction = new Float64Array(data.functions.length);
      self.forEach((weight, path) => (byFunction[paths.function[path]] += weight));
      return byFunction;
    }),
);

/**
 * What a tooltip or a status line says of a branch.
 * @param {{weights: number[], selves: ?number[], parent?: ?Branch}} branch @returns {Fact[]}
 */
function branchFacts({ weights, selves, parent }) {
  /** @param {number} weight @param {number} side */
  const spell = (weight, side) => {
    const share = spellShare(shareOfWhole(weight, side));
    const amount = amountElement(weight, currentProfile().unit);
    const [main, other] = comparesAmounts() ? [amount, share] : [share, amount];
    return html("span", {}, html("b", {}, main), " ", other);
  };
  // On the way up from the leaves, a branch has a leaf's own weight, and no function's Total.
  if (!isDifference && !selves && parent) return [["Self", spell(weights[0], 0)]];
  if (!isDifference) {
    return [
      ["Total", spell(weights[0], 0)],
      ["Self", selves && spell(selves[0], 0)],
    ];
  }
  return [
    ["Before", spell(weights[0], 0)],
    ["After", spell(weights[1], 1)],
    ["Change", html("b", {}, changeElement(weights))],
  ];
}

/** Changes when a choice gives the trees a new shape. A range, being dragged, does not count. */
function treeSubject() {
  const { weight, event } = currentProfile();
  const filters = FILTER_KEYS.map((key) => state[key]);
  return JSON.stringify([weight, event, state.thread, state.group, filters]);
}
