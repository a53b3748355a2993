import { useEffect } from "preact/hooks";
import { titleOf } from "@threadhost/shared/format";
import type { App } from "./app";
import { Device } from "./Device";
import { DialogsView } from "./dialogs";
import { useEvent } from "./hooks";
import { Inbox } from "./Inbox";
import { Review } from "./review/Review";
import { hrefOf } from "./routes";
import { ThreadScreen } from "./Thread";
import type { ThreadCommands } from "./threadCommands";

/** The page. A phone shows one screen at a time, and a wide window keeps the inbox beside it. */
export function Screens({ app, commands }: { app: App; commands: ThreadCommands }) {
  const { router, threads, dialogs } = app;
  useEvent(router, "change");
  useEvent(threads, "change");
  const { route } = router;
  const needing = threads.all.filter(({ attention }) => attention).length;
  const thread = threads.get(route.threadId);
  const title = `${needing ? `(${needing}) ` : ""}${thread ? titleOf(thread) : "threadhost"}`;
  useEffect(() => void (document.title = title), [title]);
  useEffect(() => void navigator.setAppBadge?.(needing).catch(() => undefined), [needing]);
  return (
    <div class={`screens at-${route.screen}`}>
      <Inbox app={app} />
      <ThreadScreen app={app} commands={commands} covered={route.screen === "review" || route.screen === "device"} />
      {route.screen === "review" && <Review key={hrefOf(route)} app={app} commands={commands} scope={route} />}
      {route.screen === "device" && <Device app={app} />}
      <DialogsView dialogs={dialogs} />
    </div>
  );
}
