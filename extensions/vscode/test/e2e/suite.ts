import { after, describe, test } from "node:test";
import { Scratch } from "@threadhost/shared/test/scratch";
import { WORKSPACE } from "./tools";
import { type Scenarios, Workbench } from "./workbench";

/**
 * Runs these areas' scenarios in one window of VS Code, each from a blank thread. The window starts with the first
 * scenario, so a file whose scenarios are all filtered out starts none.
 */
export function inOneWindow(areas: Record<string, Scenarios>): void {
  let window: { code: Workbench; started: Promise<void> } | undefined;

  async function start(): Promise<Workbench> {
    if (!window) {
      const code = new Workbench(new Scratch(WORKSPACE));
      const started = code.start({
        "threadhost.command": [code.scratch.program],
        "threadhost.extensionTools": ["helper_*"],
        "threadhost.notifications": false,
      });
      window = { code, started };
    }
    await window.started;
    return window.code;
  }

  let cleaned: Promise<void> | undefined;
  const cleanUp = () => (cleaned ??= window?.code.stop().then(() => window?.code.scratch.close())) ?? Promise.resolve();

  after(cleanUp);
  // code-server and the host are in process groups of their own, which a signal to this one does not reach.
  // The signal can come twice: to the group, and from the test runner.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void cleanUp().finally(() => process.exit(1)));

  for (const [area, scenarios] of Object.entries(areas)) {
    describe(area, () => {
      for (const [name, scenario] of Object.entries(scenarios))
        test(name, async () => run(await start(), name, scenario));
    });
  }
}

async function run(code: Workbench, name: string, scenario: Scenarios[string]): Promise<void> {
  try {
    await code.newThread();
    await scenario(code, code.scratch);
    if (process.env.SCREENSHOT_EACH) await code.screenshot(name);
  } catch (error) {
    await code.screenshot(`failed ${name}`);
    await code.page.keyboard.press("Escape");
    code.configure({ "threadhost.command": [code.scratch.program] });
    throw error;
  }
}
