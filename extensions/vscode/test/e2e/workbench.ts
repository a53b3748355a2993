import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from "playwright-core";
import { TIMEOUT_MS, type Scratch, script, type Step, until } from "@threadhost/shared/test/scratch";

const QUIET = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.startupEditor": "none",
  "workbench.enableExperiments": false,
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",

  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "workbench.commandPalette.experimental.enableNaturalLanguageSearch": false,
  "workbench.commandPalette.showAskInChat": false,
  "json.schemaDownload.enable": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "never",
  "terminal.integrated.gpuAcceleration": "off",
  "comments.openView": "never",
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
};

/** Nearer than Debian's default to the fonts that people have, in width above all. */
const FONTS = `<fontconfig><match><test name="family"><string>sans-serif</string></test>
<edit name="family" mode="prepend" binding="strong"><string>Inter</string></edit></match></fontconfig>`;

/** Waits briefly, for a gesture that is repeated if it had no effect. */
function appears(target: Locator): Promise<boolean> {
  return target.waitFor({ timeout: 3000 }).then(
    () => true,
    () => false,
  );
}

function fromEnvironment(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run these tests with scripts/test vscode.`);
  return value;
}

/** Real VS Code with the packaged extension: one code-server, and one page in Chromium. */
export class Workbench {
  page!: Page;
  private server?: ChildProcess;
  private browser?: Browser;
  private settings: object = {};

  constructor(readonly scratch: Scratch) {}

  async start(settings: object): Promise<void> {
    const { root, workspace } = this.scratch;
    const prefix = fromEnvironment("CODE_SERVER");
    const env = { ...this.scratch.env, EXTENSIONS_GALLERY: "{}" };
    // Its own launcher is a shell script that would leave the server behind when killed.
    const node = join(prefix, "bin/node");
    const args = [
      join(prefix, "share/code-server/out/node/entry.js"),
      "--user-data-dir",
      join(root, "data"),
      "--extensions-dir",
      join(root, "extensions"),
    ];
    this.scratch.write("../data/User/settings.json", JSON.stringify(QUIET));
    this.configure(settings);
    this.scratch.write("../.config/fontconfig/fonts.conf", FONTS);
    cpSync(join(__dirname, "helper-extension"), join(root, "extensions/threadhost-test.helper-0.0.1"), {
      recursive: true,
    });
    execFileSync(node, [...args, "--install-extension", join(__dirname, "../../threadhost.vsix")], { env });
    const flags = ["telemetry", "update-check", "proxy", "workspace-trust"].map((name) => `--disable-${name}`);
    this.server = spawn(node, [...args, "--auth", "none", "--bind-addr", "127.0.0.1:0", ...flags], {
      env,
      detached: true,
    });
    let output = "";
    for (const stream of [this.server.stdout, this.server.stderr]) stream?.on("data", (data) => (output += data));
    const url = await until("code-server to listen", () => /http:\/\/127\.0\.0\.1:\d+/.exec(output)?.[0]);
    this.browser = await chromium.launch({
      handleSIGINT: false,
      handleSIGTERM: false,
      executablePath: fromEnvironment("CHROMIUM"),
      env,
      args: [
        "--disable-gpu",
        "--disable-gpu-rasterization",
        "--disable-software-rasterizer",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    this.page = await this.browser.newPage({
      viewport: { width: 1400, height: 900 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    // With no GPU, a spinner keeps the browser painting, and a click waits for a transition to end.
    await this.page.addInitScript(`{
      const sheet = new CSSStyleSheet();
      sheet.replaceSync("*, ::before, ::after { animation: none !important; transition: none !important }");
      document.adoptedStyleSheets.push(sheet);
    }`);
    await this.page.goto(`${url}/?folder=${encodeURIComponent(workspace)}`);
    await this.page.locator('.activitybar a[aria-label^="threadhost"]').click({ timeout: 3 * TIMEOUT_MS });
    await this.status.click();
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (!this.server?.pid || this.server.exitCode !== null) return;
    const exited = once(this.server, "exit");
    process.kill(-this.server.pid, "SIGKILL");
    await exited;
  }

  /** Changes the machine's settings. Use no outdated name here: VS Code would rewrite the file, over a later change. */
  configure(settings: object): void {
    this.settings = { ...this.settings, ...settings };
    this.scratch.write("../data/Machine/settings.json", JSON.stringify(this.settings));
  }

  /** The conversation view. */
  get view(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  get composer(): Locator {
    return this.view.getByRole("textbox", { name: "Prompt", exact: true });
  }

  get status(): Locator {
    return this.page.locator('.statusbar-item[id$="threadhost.status"]');
  }

  button(name: string | RegExp): Locator {
    return this.view.getByRole("button", { name, exact: true });
  }

  /** A row of the Threads or the Changes view. */
  row(text: string): Locator {
    return this.page.locator(".part.sidebar .monaco-list-row", { hasText: text });
  }

  /** The list is sorted again whenever a thread's state changes, so a click can land on another row. */
  async openThread(title: string): Promise<void> {
    const header = this.view.locator("header h1", { hasText: title });
    await until(`${title} to open`, async () => {
      await this.row(title).click({ position: { x: 40, y: 10 } });
      return appears(header);
    });
  }

  toast(text: string): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  answer(text: string): Promise<void> {
    return this.view.locator(".markdown", { hasText: text }).first().waitFor();
  }

  ended(turns = 1): Promise<void> {
    return this.view
      .locator(".turn-end")
      .nth(turns - 1)
      .waitFor();
  }

  confirm(button: string): Promise<void> {
    return this.page.locator(".monaco-dialog-box").getByRole("button", { name: button, exact: true }).click();
  }

  async command(name: string): Promise<void> {
    await this.quickOpen(`>${name}`, name);
  }

  /** Runs by a key of the helper extension, which is much quicker than the palette. */
  closeEditors(): Promise<void> {
    return this.page.keyboard.press("Control+Alt+Shift+1");
  }

  async clearNotifications(): Promise<void> {
    await this.page.keyboard.press("Control+Alt+Shift+2");
    await this.toast("").first().waitFor({ state: "hidden" });
  }

  /** Returns once keys reach the file, which is later than its tab shows. */
  async openFile(path: string, line = 1): Promise<void> {
    await this.quickOpen(`${path}:${line}`, path);
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="/${path}"]`).waitFor();
  }

  async pick(label: string): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
  }

  get quickInput(): Locator {
    return this.page.locator(".quick-input-box input");
  }

  private async quickOpen(text: string, label: string): Promise<void> {
    await this.page.locator(".command-center-center").click();
    await this.quickInput.fill(text);
    await this.pick(label);
  }

  async newThread(): Promise<void> {
    await this.composer.evaluate((element) => element.setAttribute("data-old", ""));
    await this.page.locator(".part.auxiliarybar").getByRole("button", { name: "New Thread", exact: true }).click();
    await this.view.locator(".composer textarea:not([data-old])").waitFor();
  }

  async chooseAgent(agent: string): Promise<void> {
    await this.view.getByRole("combobox", { name: "Agent" }).click();
    await this.view.getByRole("option", { name: agent }).click();
    await this.view.getByRole("combobox", { name: "Agent" }).filter({ hasText: agent }).waitFor();
  }

  async newWorktreeThread(agent = "scripted", start = "main"): Promise<string> {
    await this.command("threadhost: New Thread in a Worktree");
    await this.pick(agent);
    await this.page.getByPlaceholder("Start from").waitFor();
    await this.pick(start);
    await this.view.locator(".welcome").waitFor();
    return (await this.view.locator(".branch").getAttribute("title"))?.replace("Works in ", "") ?? "";
  }

  /** Chooses from a context menu. VS Code ignores a click in a menu's first moments. */
  async contextMenu(target: Locator, label: string): Promise<void> {
    await target.click({ button: "right" });
    await this.page.getByRole("menuitem", { name: label }).hover();
    await this.page.keyboard.press("Enter");
  }

  /** Writes a comment on a line of an editor, by the button in its gutter. */
  async comment(line: Locator, text: string): Promise<void> {
    const button = this.page.locator(".comment-range-glyph.line-hover:visible").first();
    // VS Code draws it only as the pointer enters a line, and only if it knows by then that the line takes comments.
    await until("the comment button", async () => {
      await this.page.mouse.move(0, 0);
      await line.hover();
      return appears(button);
    });
    await button.click();
    await this.page.locator(".review-widget .comment-form .monaco-editor.focused").waitFor();
    await this.page.keyboard.insertText(text);
    await this.page.locator(".review-widget").getByRole("button", { name: "Add Comment" }).click();
  }

  /** Sends a prompt that begins with these words, which also become a new thread's title. */
  async send(words: string, ...steps: Step[]): Promise<void> {
    await this.composer.fill(`${words}\n${script(...steps)}`);
    await this.composer.press("Enter");
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(fromEnvironment("SCREENSHOTS"), `${name}.png`) });
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.composer.waitFor({ timeout: 3 * TIMEOUT_MS });
  }
}

export type Scenarios = Record<string, (code: Workbench, scratch: Scratch) => Promise<void>>;
