import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { displayPath, resolveInFolders } from "../../src/extension/paths";
import { placeHunks } from "../../src/extension/review/hunks";
import { extensionTools, STANDARD_TOOLS } from "../../src/extension/tools/definitions";
import {
  capText,
  checkNewName,
  columnOf,
  listItems,
  offsetIn,
  optionalNumber,
  optionalText,
  required,
} from "../../src/extension/tools/text";
import { scratch } from "./support";

test("the tools offered are the standard ones", () => {
  assert.deepEqual(
    { tools: STANDARD_TOOLS },
    JSON.parse(readFileSync(join(__dirname, "../../../../docs/standard-tools.json"), "utf8")),
  );
});

test("other extensions' tools are offered only as named, never as read-only, and never over a standard one", () => {
  const all = ["db_query", "db_drop", "rename", "has space", "other"].map((name) => ({
    name,
    description: "",
    inputSchema: undefined,
  }));
  const names = (patterns: string[]) => extensionTools(all, patterns).map(({ name }) => name);
  assert.deepEqual([[], ["db_query"], ["db_*"], ["*"]].map(names), [
    [],
    ["db_query"],
    ["db_query", "db_drop"],
    ["db_query", "db_drop", "other"],
  ]);
  assert.deepEqual(extensionTools(all, ["other"]), [
    { name: "other", description: "", inputSchema: { type: "object" }, readOnly: false },
  ]);
});

test("a position prefers whole words, then the nearest, and counts code points", () => {
  const line = "  🙂 total = to + to";
  assert.equal(offsetIn(line, "to", undefined), 13);
  assert.equal(offsetIn(line, "to", 17), 18);
  assert.equal(offsetIn(line, "ota", undefined), 6);
  assert.equal(offsetIn(line, undefined, 5), 5);
  assert.equal(offsetIn(line, undefined, undefined), 2);
  assert.equal(columnOf(line, 5), 5);
  assert.throws(() => offsetIn(line, "sum", undefined), /"sum" is not on that line, which reads: 🙂 total/);
});

test("a new name must be one that the language allows", () => {
  for (const name of ["größe", "#hidden", "$el"]) checkNewName(name, "typescript");
  checkNewName("main-menu", "css");
  checkNewName("A heading", "markdown");
  for (const name of ["bad name", "a-b", "1st", "f()"])
    assert.throws(() => checkNewName(name, "python"), /not a valid name/);
  assert.throws(() => checkNewName("bad name", "css"), /not a valid name/);
});

test("a bad argument is named", () => {
  assert.throws(() => required(optionalText, {}, "path"), /path is missing/);
  assert.throws(() => optionalText({ path: 3 }, "path"), /path must be a string/);
  for (const line of [0, 1.5, "3"])
    assert.throws(() => optionalNumber({ line }, "line"), /line must be a whole number/);
});

test("lists are sorted, unique and capped", async () => {
  const item = (line: number) => ({ path: "a", line, offset: 0, render: () => Promise.resolve(`line ${line}`) });
  const lines = (await listItems([item(5), ...Array.from({ length: 203 }, (_, at) => item(202 - at))], "None.")).split(
    "\n",
  );
  assert.deepEqual([lines.length, lines[0], lines[10], lines[200]], [201, "line 0", "line 10", "... and 3 more"]);
  assert.equal(await listItems([], "None."), "None.");
  assert.equal(capText("🙂".repeat(20_002)), `${"🙂".repeat(20_000)}\n... and 2 more characters`);
});

test("only a path inside the folder is made relative", () => {
  const shown = ["/p/src/a.py", "/p/..hidden", "/pp/a.py", "/"].map((path) => displayPath("/p", path));
  assert.deepEqual(shown, ["src/a.py", "..hidden", "/pp/a.py", "/"]);
});

test("a hunk is placed at its changed lines, not its context", () => {
  const headers = ["@@ -1,3 +1,4 @@", "@@ -20,3 +21,2 @@ def f():"];
  const diff = `--- a/x\n+++ b/x\n${headers[0]}\n a\n-b\n+B\n+C\n c\n${headers[1]}\n y\n-  gone\n z\n`;
  const hunks = placeHunks({
    path: "x",
    status: "modified",
    binary: false,
    diff,
    hunks: headers.map((header) => ({ id: header, header })),
  });
  assert.deepEqual(
    hunks.map(({ lines, preview }) => [lines.before, lines.after, preview]),
    [
      [[2, 2], [2, 3], "B"],
      [[21, 21], [22, 22], "gone"],
    ],
  );
});

test("a path is spelled as the workspace spells it, and a link cannot lead out of it", async () => {
  const [real, link] = [join(scratch, "real"), join(scratch, "link")];
  mkdirSync(join(real, "src"), { recursive: true });
  symlinkSync(real, link);
  symlinkSync(scratch, join(real, "out"));
  assert.equal(await resolveInFolders([link], join(real, "src")), join(link, "src"));
  assert.equal(await resolveInFolders([link], join(link, "out")), undefined);
});
