import js from "@eslint/js";

// The type checker knows Node's globals, and reports any name that is undefined.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }];
