import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));
const storage = ["localStorage", "sessionStorage", "indexedDB"];

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["page/*.js"],
    rules: { "no-restricted-properties": ["error", ...markup], "no-restricted-globals": ["error", ...storage] },
  },
  { files: ["test/*.js"], languageOptions: { globals: globals.node } },
];
