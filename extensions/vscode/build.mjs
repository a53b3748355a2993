import { build } from "esbuild";
import "../shared/generate.mjs";

const common = { bundle: true, minify: true, outdir: "dist", logLevel: "warning" };

await Promise.all([
  build({ ...common, entryPoints: { extension: "src/extension/main.ts" }, platform: "node", external: ["vscode"] }),
  build({
    ...common,
    entryPoints: [
      { in: "src/webview/main.ts", out: "webview" },
      { in: "@threadhost/shared/view.css", out: "webview" },
    ],
    loader: { ".ttf": "file" },
  }),
]);
