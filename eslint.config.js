import js from "@eslint/js";
import globals from "globals";

const globalsIn = (files, ...sets) => ({ files, languageOptions: { globals: Object.assign({}, ...sets) } });

export default [
  { ignores: ["target", "**/dist", "wasm/package/engine", "engine/host/builder"] },
  js.configs.recommended,
  {
    files: ["**/*.js", "**/*.jsx"],
    languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  // The builder and the native host's scripts run in QuickJS, and get no globals beyond the language's.
  globalsIn(
    ["wasm/package/src/{host,components}/**", "wasm/package/src/*.js"],
    globals["shared-node-browser"],
  ),
  globalsIn(["wasm/package/src/browser.js"], globals.worker),
  globalsIn(["wasm/package/src/**/node.js"], globals.node),
  globalsIn(["tests/**", "udf-sdk/**", "engine/*/tests/**", "examples/**"], globals.node),
  globalsIn(
    ["tests/web/**", "tests/bench/web/**", "examples/*/**", "playground/**"],
    globals.node,
    globals.browser,
  ),
];
