import assert from "node:assert/strict";

import { script, type Step } from "@threadhost/shared/test/scratch";
import { WORKSPACE } from "./tools";
import type { Scenarios } from "./workbench";

const THEMES = { light: "Light Modern", contrast: "Default High Contrast", dark: "Dark Modern" };

const update = (kind: string, fields: object): Step => ["update", kind, fields];
const call = (toolCallId: string, kind: string, title: string, rest: object = {}) =>
  update("tool_call", { toolCallId, kind, title, status: "completed", ...rest });
const plan = (...statuses: string[]) =>
  update("plan", {
    entries: ["Find the cause", "Fix the type", "Run the tests"].map((content, at) => ({
      content,
      priority: "medium",
      status: statuses[at],
    })),
  });

/** Saves a picture of a busy thread in each theme. The one in the docs is the dark one. */
export const look: Scenarios = {
  async "the view takes its colours from the theme, and fits its width"(code, scratch) {
    const path = scratch.path("main.ts");
    const original = WORKSPACE["main.ts"];
    const [oldText, newText] = ['const size: number = greet("you");\n', 'const size = greet("you").length;\n'];
    const model = {
      id: "model",
      name: "Model",
      category: "model",
      type: "select",
      currentValue: "large",
      options: ["Large", "Small"].map((name) => ({ name, value: name.toLowerCase() })),
    };
    scratch.aliasScript(
      "Fix it.",
      update("config_option_update", { configOptions: [model] }),
      update("usage_update", { used: 46_000, size: 200_000, cost: { amount: 0.12, currency: "USD" } }),
      update("agent_thought_chunk", { content: { type: "text", text: "The editor knows the exact error." } }),
      call("read", "read", "Read", { locations: [{ path: scratch.path("greet.ts"), line: 1 }] }),
      [
        "say",
        "`greet` returns a **string**, and [main.ts](main.ts:3) stores it as a number. The name `size` suggests that its length was meant.",
      ],
      call("edit", "edit", "Edit", {
        locations: [{ path, line: 3 }],
        content: [{ type: "diff", path, oldText, newText }],
      }),

      ["disk", "main.ts", original.replace(oldText, newText)],
    );
    scratch.aliasScript(
      "Run the tests.",
      plan("completed", "completed", "in_progress"),
      call("test", "execute", "Run a shell command", { status: "pending", rawInput: { command: "npm test" } }),
      ["ask", "test"],
    );
    for (const title of ["Explain the build setup", "Translate the greeting"])
      await scratch.fill([`${title}\n${script()}`]);
    const view = await code.page.locator(".part.auxiliarybar").boundingBox();
    await code.page.mouse.move(view?.x ?? 0, 400);
    await code.page.mouse.down();
    await code.page.mouse.move(960, 400, { steps: 3 });
    await code.page.mouse.up();
    await code.composer.fill("Why does main.ts not compile? Fix it.");
    await code.composer.press("Enter");
    await code.button("Review").click();
    await code.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
    const changed = code.page.locator(".monaco-diff-editor .view-line:visible", { hasText: ".length" }).first();
    await code.comment(changed, "Count characters here, not UTF-16 units.");
    await code.composer.fill("Run the tests.");
    await code.composer.press("Enter");
    await code.view.locator(".ask", { hasText: "command: npm test" }).waitFor();
    await code.composer.fill("Then add a test for an empty name");
    await code.composer.press("Alt+Enter");
    await code.button("Withdraw").waitFor();

    const colours = new Set<string>();
    for (const [name, theme] of Object.entries(THEMES)) {
      code.configure({ "workbench.colorTheme": theme });
      await code.view.locator(`body.vscode-${name === "contrast" ? "high-contrast" : name}`).waitFor();
      colours.add(
        await code.view.locator(".composer").evaluate((element) => getComputedStyle(element).backgroundColor),
      );
      await code.screenshot(name);
    }
    assert.equal(colours.size, 3);
    assert.ok(
      await code.view.locator(".scroller").evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth),
    );
    await code.page.locator(".review-comment").hover();
    await code.page.getByRole("button", { name: "Delete Comment" }).click();
    await code.button("Send Comments").waitFor({ state: "detached" });
    await code.button("Withdraw").click();
    await code.button("Allow").click();
    await code.ended(2);
    scratch.write("main.ts", original);
    await code.command("threadhost: Close Review");
  },
};
