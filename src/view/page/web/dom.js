// Making elements. Text goes in only as text nodes and attribute values, and never as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {Child[]} children */
function refill(element, children) {
  element.replaceChildren();
  furnish(element, {}, children);
}

/** @param {Attributes} attributes @param {() => void} press @param {Child[]} children */
function button(attributes, press, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", press);
  return element;
}

/** @param {string} text @param {string} colour */
function legendItem(text, colour) {
  return html("span", { class: "key" }, html("i", { style: `background: ${colour}` }), text);
}

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {{value: string, text: string, help?: string}[]} choices
 * @param {(value: string) => void} choose
 */
function segmented(label, choices, choose) {
  const buttons = choices.map(({ value, text, help }) =>
    button({ value, title: help }, () => choose(value), text),
  );
  return {
    element: html("div", { class: "segmented", role: "group", "aria-label": label }, ...buttons),
    /** @param {string} value */
    show(value) {
      for (const each of buttons) each.setAttribute("aria-pressed", String(each.value === value));
    },
  };
}

/**
 * Runs the action for a key, unless a modifier makes the key the browser's. An action that has
 * nothing to do returns false, and the key goes on to the elements around.
 * @param {HTMLElement} element @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    // What is typed into a field is no command to the elements around it.
    const field = /** @type {Element} */ (event.target).closest("[type=search], select");
    if (field && field !== element && event.key !== "Escape") return;
    if (actions[event.key](event) === false) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

/** @param {HTMLCanvasElement} canvas */
function penOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/** @typedef {[label: string, value: Child]} Fact */

/** Leaves out those that have no value. @param {Fact[]} facts */
function factList(facts) {
  const items = facts.flatMap(([label, value]) =>
    value ? [html("dt", {}, label), html("dd", {}, value)] : [],
  );
  return html("dl", {}, ...items);
}

const tooltip = {
  element: html("div", { id: "tooltip", role: "tooltip", hidden: "" }),

  /** @param {{clientX: number, clientY: number}} near @param {Child[]} children */
  show({ clientX, clientY }, ...children) {
    const GAP = 14;
    const { element } = this;
    refill(element, children);
    element.hidden = false;
    const { width, height } = element.getBoundingClientRect();
    const fitsBelow = clientY + GAP + height < innerHeight;
    const left = clamp(clientX + GAP, 0, innerWidth - width - GAP);
    const top = Math.max(0, fitsBelow ? clientY + GAP : clientY - GAP - height);
    element.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  },

  hide() {
    this.element.hidden = true;
  },
};
