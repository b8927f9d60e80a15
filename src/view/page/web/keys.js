// The table of keys, which docs/page.md has too.

function keyTable() {
  const keys = [
    ["1 2 3", "Choose a tab"],
    ["/", "Search"],
    ["n", "Go to the next match in the flame graph or Top-down"],
    ["w", "Next weight"],
    ["← ↑ ↓ →", "Move in a graph or tree, or move an end of the range"],
    ["← →", "On a thread's name, open its longest wait, and then the previous or next"],
    ["Enter", "Zoom in, or open a row"],
    ["Esc", "Zoom out, close the drawer, or clear the search or range"],
    ["e", "Open the heaviest path under a row"],
    ...functionActions.map(({ key, text, help }) => [key, `${text}: ${help.toLowerCase()}`]),
    ["?", "Show this table"],
  ];
  const items = keys.flatMap(([key, use]) => [
    html("dt", {}, html("kbd", {}, key)),
    html("dd", {}, use),
  ]);
  return html("dl", { id: "keys" }, ...items);
}
