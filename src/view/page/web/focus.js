// Where the keyboard's focus goes when its element is redrawn or removed.

/** @param {?Element=} element */
function isShown(element) {
  return !!element?.getClientRects().length && !element.closest(".covered");
}

function focusView() {
  /** @type {NodeListOf<HTMLElement>} */
  const candidates = frame.panel.querySelectorAll("[tabindex], button");
  [...candidates].find(isShown)?.focus();
}

/**
 * If `redraw` takes away the focused element, the focus passes to the new element with the same id,
 * from a chip to the next chip, or else to the view.
 * @param {() => void} redraw
 */
function keepingFocus(redraw) {
  const allChips = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".chip")]);
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const place = allChips().indexOf(focused);
  redraw();
  // What was redrawn may have chosen where the focus goes.
  const now = document.activeElement;
  if (now === focused ? isShown(focused) : now !== document.body) return;
  const left = place < 0 ? [] : allChips();
  const twin = focused.id ? document.getElementById(focused.id) : null;
  const heir = [twin, left[place], left.at(-1)].find(isShown);
  if (heir) heir.focus();
  else focusView();
}
