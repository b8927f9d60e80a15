// What can be done with the function of a box or a row.

/**
 * @typedef {object} FunctionAction
 * @property {string} text
 * @property {string} help
 * @property {string} key
 * @property {(index: number) => boolean} applies
 * @property {(index: number) => void} run
 */

/**
 * By its name as the page shows it, or else without "(inlined)"; -1 if the page has none.
 * @param {string} name
 */
function functionNumbered(name) {
  const shown = data.functions.findIndex((_, at) => isFrame(at) && functionName(at) === name);
  return shown >= 0 ? shown : data.functions.findIndex(([own], at) => isFrame(at) && own === name);
}

/** Not the root, a thread's name or a label's value. @param {number} index */
function isFrame(index) {
  return data.functions[index][2] !== "t";
}

/** @param {"focus" | "ignore"} key */
function chosenFunctions(key) {
  const numbers = state[key].split(".").map((text) => indexIn(text, data.functions.length));
  return [...new Set(numbers)].filter((index) => index > 0 && isFrame(index));
}

/** @type {FunctionAction[]} */
const functionActions = [
  {
    text: "Callers and callees",
    help: "Show what calls it, and what it calls",
    key: "c",
    applies: isFrame,
    run: (index) => showFunction(index),
  },
  {
    text: "Focus",
    help: "Keep only the stacks that pass through it",
    key: "f",
    applies: isFrame,
    run: (index) => go({ focus: String(index) }),
  },
  {
    text: "Ignore",
    help: "Leave out the stacks that pass through it",
    key: "i",
    applies: isFrame,
    run(index) {
      const focus = chosenFunctions("focus").filter((each) => each !== index);
      go({ ignore: [...chosenFunctions("ignore"), index].join("."), focus: focus.join(".") });
    },
  },
];
