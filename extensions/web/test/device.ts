import assert from "node:assert/strict";
import { join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { Scratch, script, type Step, TIMEOUT_MS } from "@threadhost/shared/test/scratch";
import { Network } from "./network";

export const GREETER = [
  "def greet(name):",
  '    return "Hello " + name',
  ...Array.from({ length: 12 }, (_, at) => `# note ${at}`),
  "print(greet('you'))",
  "",
].join("\n");

const KINDS = {
  phone: {
    viewport: { width: 360, height: 740 },
    deviceScaleFactor: 2,
    isMobile: true,
    hasTouch: true,
    colorScheme: "light",
  },
  desktop: { viewport: { width: 1280, height: 800 }, colorScheme: "dark" },
} as const;
export type Kind = keyof typeof KINDS;

/** A scratch host with the web client on. A phone reaches it through the network, and a desktop directly. */
export class World {
  readonly scratch = new Scratch({ "greet.py": GREETER });
  readonly network = new Network(this.scratch.root);
  browser!: Browser;
  private localUrl = "";

  async start(): Promise<void> {
    const capabilities = { loadSession: true, promptCapabilities: { image: true } };
    this.scratch.write("../agent/faults.json", JSON.stringify({ steering: true, capabilities }));
    this.localUrl = (await this.web("--port", "0")).url;
    await this.network.start(this.localUrl);
    await this.web("--url", this.network.url);
    this.browser = await chromium.launch({
      executablePath: process.env.CHROMIUM,
      env: this.scratch.env,
      args: [
        "--disable-gpu",
        "--ignore-certificate-errors",
        "--host-resolver-rules=MAP phone.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
  }

  async web(...flags: string[]): Promise<{ url: string; code: string; link: string }> {
    return JSON.parse(await this.scratch.cli("web", "--json", ...flags)) as never;
  }

  /** Starts a turn from the terminal, and gives its thread's id. */
  async run(title: string, prompt: string, ...flags: string[]): Promise<string> {
    const said = await this.scratch.cli("run", "--detach", "--json", "--approve", "ask", ...flags, prompt);
    const { threadId } = JSON.parse(said) as { threadId: string };
    await this.scratch.cli("rename", threadId, title);
    return threadId;
  }

  async device(kind: Kind): Promise<Device> {
    const page = await (await this.browser.newContext(KINDS[kind])).newPage();
    return new Device(kind, page, kind === "phone" ? this.network.url : this.localUrl);
  }

  async paired(kind: Kind, name: string = kind): Promise<Device> {
    const device = await this.device(kind);
    await device.page.goto(`${device.url}/#pair=${(await this.web()).code}`);
    await device.page.getByLabel("This device's name").fill(name);
    await device.press("Pair");
    // The inbox stays empty until there is a connection, which a new thread needs.
    await device.page.locator(".inbox .list > *").first().waitFor();
    return device;
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    this.network.stop();
    await this.scratch.close();
  }
}

/** One browser profile. It notes every script error, breach of the content policy, and request to another origin. */
export class Device {
  readonly faults: string[] = [];

  constructor(
    readonly kind: Kind,
    readonly page: Page,
    readonly url: string,
  ) {
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("pageerror", (error) => this.faults.push(error.stack ?? error.message));
    page.on("console", (message) => message.text().includes("Content Security") && this.faults.push(message.text()));
    page.on(
      "request",
      (request) =>
        request.url().startsWith(url) || request.url().startsWith("data:") || this.faults.push(request.url()),
    );
  }

  get prompt(): Locator {
    return this.page.getByRole("textbox", { name: "Prompt", exact: true });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async press(name: string | RegExp, last = false): Promise<void> {
    const button = last ? this.button(name).last() : this.button(name);
    await (this.kind === "phone" ? button.tap() : button.click());
  }

  sees(text: string | RegExp): Promise<void> {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits for that text in an answer, and not in a prompt's script. */
  hears(text: string | RegExp): Promise<void> {
    return this.page.locator(".markdown", { hasText: text }).first().waitFor();
  }

  async open(threadId: string): Promise<void> {
    await this.page.goto(`${this.url}/#/thread/${threadId}`);
    await this.page.locator(".row").first().waitFor();
  }

  async send(...steps: Step[]): Promise<void> {
    await this.prompt.fill(script(...steps));
    await (this.kind === "phone" ? this.press(/^(Send|Steer|Queue) \(Enter/) : this.prompt.press("Enter"));
  }

  /** Takes a picture, and checks what a picture would show: nothing past the edge, and no control without a name. */
  async look(name: string): Promise<void> {
    await this.page.screenshot({ path: join(process.env.SCREENSHOTS!, `${this.kind} ${name}.png`) });
    const faults = await this.page
      .locator("button:visible, input:visible, select:visible, textarea:visible")
      .evaluateAll((controls) =>
        controls.flatMap((control) => {
          const named = control.ariaLabel || control.textContent?.trim() || control.closest("label");
          return named && control.getBoundingClientRect().right <= innerWidth + 1 ? [] : [control.outerHTML];
        }),
      );
    assert.deepEqual(faults, []);
  }
}
