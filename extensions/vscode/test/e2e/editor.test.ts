/** Starting VS Code takes long, so all scenarios share one window. Each begins on a blank thread. */

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { conversation } from "./conversation";
import { firstRun } from "./firstRun";
import { look } from "./look";
import { recovery } from "./recovery";
import { remote } from "./remote";
import { review } from "./review";
import { Scratch } from "./scratch";
import { threads } from "./threads";
import { tools, WORKSPACE } from "./tools";
import { Workbench } from "./workbench";

const scratch = new Scratch(WORKSPACE);
const code = new Workbench(scratch);
const screenshots = process.env.SCREENSHOTS ?? join(scratch.root, "screenshots");

before(async () => {
  mkdirSync(screenshots, { recursive: true });
  await code.start({
    "threadhost.command": [scratch.program],
    "threadhost.extensionTools": ["helper_*"],
    "threadhost.notifications": false,
  });
});

async function cleanUp(): Promise<void> {
  await code.stop();
  await scratch.close();
}

after(cleanUp);
// code-server and the host are in process groups of their own, which a signal to this one does not reach.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void cleanUp().finally(() => process.exit(1)));

for (const [area, scenarios] of Object.entries({
  firstRun,
  look: look(screenshots),
  conversation,
  tools,
  review,
  threads,
  recovery,
  remote,
})) {
  describe(area, () => {
    for (const [name, scenario] of Object.entries(scenarios)) {
      test(name, async () => {
        try {
          await code.newThread();
          await scenario(code, scratch);
          await code.page.screenshot({ path: join(screenshots, `${name}.png`) });
        } catch (error) {
          await code.page.screenshot({ path: join(screenshots, `failed ${name}.png`) });
          await code.page.keyboard.press("Escape");
          code.configure({ "threadhost.command": [scratch.program] });
          throw error;
        }
      });
    }
  });
}
