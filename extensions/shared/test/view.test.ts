import assert from "node:assert/strict";
import { test } from "node:test";
import { rankPaths } from "../src/controller/rank";
import { truncateTitle, escapeLabel } from "../src/format";
import { linkKind, splitLine } from "../src/links";
import type { Entry, FormField } from "../src/protocol";
import { triggerAt } from "../src/view/completion";
import { readForm } from "../src/view/form";
import { markdownBlocks } from "../src/view/render";
import { layOut, rowShows } from "../src/view/rows";
import { message, state, thread, turn } from "./support";

const html = (text: string) =>
  markdownBlocks(text)
    .map((block) => block.html())
    .join("");

test("a link opens the web or a file, or does nothing", () => {
  const kinds = {
    web: ["https://example.com/a", "mailto:a@example.com"],
    file: ["src/a.py", "a.py:3", "/abs/a.py:3:5", "file:///abs/a.py#L3-L9"],
    none: [
      "command:workbench.action.quit",
      "JavaScript:alert(1)",
      "vscode://x/y",
      "data:text/html,x",
      "//host/a",
      "file://host/a",
      "#top",
      "",
    ],
  };
  for (const [kind, targets] of Object.entries(kinds))
    for (const target of targets) assert.equal(linkKind(target), kind, target);
  assert.deepEqual(["a.py:3:5", "a.py#L3-L9", "a.py"].map(splitLine), [
    { path: "a.py", line: 3 },
    { path: "a.py", line: 3 },
    { path: "a.py" },
  ]);
});

test("Markdown renders HTML as text, and an image as a link", () => {
  assert.equal(html("<b onclick=x>"), "<p>&lt;b onclick=x&gt;</p>\n");
  assert.match(
    html("![alt](https://example.com/a.png)"),
    /^<p><a href="https:\/\/example.com\/a.png" [^>]*>alt<\/a><\/p>/,
  );
  assert.equal(html("[go](command:x)"), '<p><a class="dead">go</a></p>\n');
  assert.match(html("[go](<my file.py:3>)"), /data-file="my file.py:3"/);
});

test("at every point of a stream, a block with an unchanged key has unchanged HTML", () => {
  const text =
    "# Title\n\nSee [it][ref].\n\n- a\n- b\n\n- c\n\n```py\nx = 1\n\n```\n\nhead\n===\n\n| a |\n|--:|\n| 1 |\n\n[ref]: https://example.com\n\n> end\n";
  const seen = new Map<string, string>();
  for (let length = 1; length <= text.length; length++) {
    for (const block of markdownBlocks(text.slice(0, length))) {
      assert.equal(block.html(), seen.get(block.key) ?? block.html(), block.key);
      seen.set(block.key, block.html());
    }
  }
});

test("text for a notification or a label makes no link and no icon", () => {
  assert.doesNotMatch(escapeLabel("[a](command:x) $(trash)"), /\]\(|\$\(/);
});

test("a long title is cut between characters", () => {
  assert.deepEqual(["a".repeat(60), "🧵".repeat(61)].map(truncateTitle), ["a".repeat(60), `${"🧵".repeat(60)}…`]);
});

test("a prompt shows once: as outgoing, then in the queue, then in the transcript", () => {
  const outgoing = [{ threadId: "t", turnId: "turn1", prompt: [], interrupt: false }];
  const places = (...turns: ReturnType<typeof turn>[]) => {
    const { rows, queue } = layOut(state({ turns, entries: [message(0, 0)] }), outgoing);
    return [
      ...rows.filter(({ key }) => key === "turn:turn1").map(({ type }) => type),
      ...queue.map(({ stored }) => (stored ? "queued" : "sending")),
    ];
  };
  assert.deepEqual(places(turn(0)), ["outgoing"]);
  assert.deepEqual(places(turn(0, "running")), ["sending"]);
  assert.deepEqual(places(turn(0, "running"), turn(1, "queued")), ["queued"]);
  assert.deepEqual(places(turn(0), turn(1, "queued")), ["prompt"]);
});

test("completion starts at a word's @, or at a / that begins the prompt", () => {
  const found = ["see @src/a", "/pl", "me@example.com", "a /b", "@a "].map((text) => triggerAt(text, text.length));
  assert.deepEqual(found, [
    { mark: "@", query: "src/a", start: 4 },
    { mark: "/", query: "pl", start: 0 },
    undefined,
    undefined,
    undefined,
  ]);
});

test("files are ranked by name, then path, then scattered letters, with open ones first", () => {
  const paths = ["m/a/i/n.c", "main/x.c", "domain.c", "main.c", "src/main.c", "other.c"];
  assert.deepEqual(rankPaths(paths, "Main", new Set(["src/main.c"])), [
    "src/main.c",
    "main.c",
    "domain.c",
    "main/x.c",
    "m/a/i/n.c",
  ]);
});

test("a form's answer holds the values of its choices, and leaves out what is empty", () => {
  const data = new FormData();
  for (const [name, value] of Object.entries({ n: "0", tags: "0", size: "1", note: "" })) data.append(name, value);
  const field = (name: string, type: FormField["type"], ...values: unknown[]): FormField => ({
    name,
    label: name,
    type,
    required: false,
    choices: values.length ? values.map((value) => ({ value, label: "" })) : undefined,
  });
  const fields = [
    field("n", "number"),
    field("tags", "choices", "a"),
    field("size", "choice", 8, 16),
    field("note", "text"),
    field("on", "boolean"),
  ];
  assert.deepEqual(readForm(fields, data), { n: "0", tags: ["a"], size: 16, on: false });
});

test("behind a usage limit nothing looks as if it ran, and every prompt is in the queue", () => {
  const held = thread("t", { hold: { turnId: "turn0" } });
  const { running, queue } = layOut(state({ thread: held, turns: [turn(0, "failed"), turn(1, "queued")] }), []);
  assert.deepEqual([running, queue.map(({ turnId }) => turnId)], [undefined, ["turn1"]]);
});

test("a subagent's entries are in its row, but for an open question and those whose call is in another turn", () => {
  const under = (index: number, parentId: string, rest = {}): Entry => ({ ...message(index, 0), parentId, ...rest });
  const entries = [
    message(0, 0),
    under(1, "e0"),
    message(2, 0),
    under(3, "e1"),
    under(4, "e1", { kind: "question", status: "pending" }),
    under(5, "earlier"),
  ];
  const rows = layOut(state({ turns: [turn(0, "running")], entries }), []).rows.filter(({ type }) => type === "entry");
  assert.deepEqual(
    rows.map((row) => entries.filter(({ id }) => rowShows(row, id)).map(({ index }) => index)),
    [[0, 1, 3], [2], [4], [5]],
  );
});
