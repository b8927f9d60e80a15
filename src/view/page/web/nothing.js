// What the panel says when the selection leaves nothing to show.

const nothingView = (() => {
  const [headline, advice] = [html("h2"), html("p", { class: "hint" })];
  const clear = button(
    { id: "clear-selection", class: "link" },
    () => go(NO_SELECTION),
    "Clear the selection",
  );
  const panel = html("div", { id: "nothing", role: "status" }, headline, advice, clear);
  return {
    panel,
    /** @param {boolean} showsProfile */
    update(showsProfile) {
      panel.hidden = !showsProfile || selection().some(({ total }) => total[0] > 0);
      if (panel.hidden) return;
      const { weight, event } = currentProfile();
      const choices = [
        isNarrowed() && "remove one of the filters above",
        data.profiles.length > 1 && "choose another weight",
        isNarrowed() && "go back",
      ].filter(Boolean);
      const ways = new Intl.ListFormat("en", { type: "disjunction" }).format(choices.map(String));
      headline.textContent = `Nothing in this ${isNarrowed() ? "selection" : "recording"} counts towards ${event || weight}.`;
      advice.textContent = ways && `You can ${ways}.`;
      clear.hidden = !isNarrowed();
    },
  };
})();
