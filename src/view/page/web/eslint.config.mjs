// The scripts share one scope, so it is tsc that finds undefined names.

const PLAIN_RULES = [
  "array-callback-return",
  "eqeqeq",
  "for-direction",
  "no-constant-binary-expression",
  "no-dupe-else-if",
  "no-dupe-keys",
  "no-empty",
  "no-eval",
  "no-fallthrough",
  "no-implied-eval",
  "no-loss-of-precision",
  "no-new-func",
  "no-self-assign",
  "no-self-compare",
  "no-shadow",
  "no-unreachable",
  "no-unused-private-class-members",
  "no-useless-escape",
  "no-var",
  "use-isnan",
];

// A name from a recording must stay text.
const MARKUP_PARSERS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  {
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      ...Object.fromEntries(PLAIN_RULES.map((rule) => [rule, "error"])),
      "no-restricted-properties": ["error", ...MARKUP_PARSERS.map((property) => ({ property }))],
      "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }],
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
];
