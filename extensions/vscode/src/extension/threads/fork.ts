import type { App } from "../app";
import { currentFolder } from "../ui";

/** Goes on with a thread whose folder is gone, in a fork that works in this one. */
export const continueHere = (app: App, threadId: string): Promise<void> =>
  app.threadActions.fork({ threadId, cwd: currentFolder() });
