// Moving between views. Each step is an entry of the browser's history: its fragment holds the
// state, and its own data hold how far the panel was scrolled.

let saveTimer = 0;

function scrollers() {
  return [...frame.panel.querySelectorAll(".scroller")];
}

function scrollPositions() {
  return scrollers().map(({ scrollTop }) => scrollTop);
}

/** @param {?number[]} positions */
function restoreScroll(positions) {
  scrollers().forEach((scroller, at) => {
    scroller.scrollTop = positions?.[at] ?? scroller.scrollTop;
  });
}

function saveEntry() {
  clearTimeout(saveTimer);
  history.replaceState(scrollPositions(), "", spellState());
}

/**
 * Records a change that its view has already drawn, and leaves nothing for the Back button.
 * @param {Partial<State>} changes
 */
function note(changes = {}) {
  // Browsers refuse to rewrite an entry as often as a held key repeats.
  const PAUSE_MS = 120;
  Object.assign(state, changes);
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveEntry, PAUSE_MS);
}

/**
 * A small step, such as a letter typed, leaves nothing for the Back button.
 * @param {Partial<State>} changes
 */
function go(changes, { isSmallStep = false } = {}) {
  // Each tab has its own order.
  const next = tabs.find(({ id }) => id === changes.view);
  if (next) changes = { sort: next.left.sort, ...changes };
  const isStep =
    !isSmallStep && STATE_KEYS.some((key) => (changes[key] ?? state[key]) !== state[key]);
  if (isStep) saveEntry();
  note(changes);
  if (isStep) history.pushState(null, "", spellState());
  render();
}

/** After loading, Back, Forward or a link. */
function showEntry() {
  readState();
  state.search = state.search.trim();
  render();
  restoreScroll(history.state);
  // Views draw only what is in sight, and the browser's own event would come a frame late.
  for (const scroller of scrollers()) scroller.dispatchEvent(new Event("scroll"));
  note();
}
