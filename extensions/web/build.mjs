import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { build } from "esbuild";
import subsetFont from "subset-font";
import "../shared/generate.mjs";

const codicons = (name) => createRequire(import.meta.url).resolve(`@vscode/codicons/dist/${name}`);

/** The icon font, with only the icons that a word in the sources could name. The whole of it is a third of the budget. */
async function iconFont() {
  const words = new Set();
  for (const folder of ["src", "../shared/src"])
    for (const name of await readdir(folder, { recursive: true }))
      if (/\.tsx?$/.test(name))
        for (const [, word] of (await readFile(`${folder}/${name}`, "utf8")).matchAll(/(?:"|codicon-)([a-z-]+)/g))
          words.add(word.replace("codicon-", ""));
  const rules = (await readFile(codicons("codicon.css"), "utf8")).matchAll(
    /codicon-([\w-]+):before { content: "\\(\w+)"/g,
  );
  const used = [...rules].filter(([, name]) => words.has(name)).map(([, , code]) => parseInt(code, 16));
  return subsetFont(await readFile(codicons("codicon.ttf")), String.fromCodePoint(...used), { targetFormat: "sfnt" });
}

await rm("dist", { recursive: true, force: true });
await cp("public", "dist", { recursive: true });
await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
    { in: "src/worker/main.ts", out: "worker" },
  ],
  bundle: true,
  minify: true,
  outdir: "dist",
  loader: { ".ttf": "file" },
  assetNames: "[name]",
  logLevel: "warning",
});
await writeFile("dist/codicon.ttf", await iconFont());
