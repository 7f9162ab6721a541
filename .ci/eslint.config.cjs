// ESLint's rules for the scripts of the HTML pages; `check-pages` runs it.

module.exports = [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { sourceType: "script" },
    rules: {
      // A page's scripts share their top-level names. ESLint sees one file at a time, so tsc checks those.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "prefer-const": "error",
      // Users' names must stay text.
      "no-eval": "error",
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  },
];
