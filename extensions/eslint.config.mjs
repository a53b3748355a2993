import { builtinModules } from "node:module";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["**/dist", "**/*.generated.ts"] },
  js.configs.recommended,
  {
    files: ["**/*.ts", "**/*.tsx"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-floating-promises": [
        "error",
        { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: ["test", "describe"] }] },
      ],
    },
  },
  {
    // Node's globals are kept out by shared/tsconfig.json, which loads no types for them.
    files: ["shared/src/**/*.{ts,tsx}"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          paths: builtinModules,
          patterns: [{ regex: "^node:|(^|/)vscode(/|-|$)", message: "This code also runs in a browser." }],
        },
      ],
    },
  },
  {
    files: ["shared/src/*.ts", "shared/src/controller/*.ts"],
    rules: { "no-restricted-globals": ["error", "window", "document", "navigator", "localStorage"] },
  },
);
