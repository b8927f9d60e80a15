// Colours for what is drawn on a canvas. The style sheets have the rest.

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  return state.theme === "dark" || (state.theme !== "light" && prefersDark.matches);
}

/** One of the variables in theme.css. @param {string} name */
function styled(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @type {Record<Kind, {text: string, hue: number, spread: number, light: number[], dark: number[]}>} */
const KINDS = {
  // The pairs are saturation and lightness.
  u: { text: "User", hue: 12, spread: 24, light: [92, 73], dark: [58, 33] },
  i: { text: "Inlined", hue: 30, spread: 12, light: [90, 84], dark: [34, 29] },
  k: { text: "Kernel", hue: 192, spread: 26, light: [66, 77], dark: [46, 34] },
  n: { text: "Unnamed", hue: 30, spread: 0, light: [10, 80], dark: [5, 32] },
  m: { text: "Not code", hue: 262, spread: 0, light: [48, 85], dark: [24, 38] },
  t: { text: "Thread", hue: 220, spread: 0, light: [18, 89], dark: [13, 25] },
};

/** @param {Kind} kind @param {number} shade from 0 to 1 */
function kindColour(kind, shade = 0.5) {
  const { hue, spread, light, dark } = KINDS[kind];
  const [saturation, lightness] = isDark() ? dark : light;
  return `hsl(${Math.round(hue + spread * shade)} ${saturation}% ${lightness}%)`;
}

/** The same in every view and on every page. @param {number} index */
function functionColour(index) {
  const SHADES = 97;
  const [name, , kind] = data.functions[index];
  let hash = 0;
  for (let at = 0; at < Math.min(name.length, 40); at++) {
    hash = (hash * 31 + name.charCodeAt(at)) % SHADES;
  }
  return kindColour(kind, hash / SHADES);
}

/** @param {number} change from -1, for gone, to 1, for new */
function changeColour(change) {
  // Two runs of the same code differ by about this much.
  const SAME = 0.02;
  const strength = Math.abs(change) < SAME ? 0 : Math.abs(change) ** 0.75;
  const hue = change > 0 ? 8 : 212;
  return isDark()
    ? `hsl(${hue} ${Math.round(66 * strength)}% ${Math.round(25 + 18 * strength)}%)`
    : `hsl(${hue} ${Math.round(88 * Math.sqrt(strength))}% ${Math.round(90 - 23 * strength)}%)`;
}
