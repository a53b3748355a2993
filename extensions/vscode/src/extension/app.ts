import type * as vscode from "vscode";
import type { LastEditor } from "./conversation/editorContext";
import type { Navigator } from "./conversation/navigator";
import type { Outbox } from "./conversation/outbox";
import type { Panel } from "./conversation/panel";
import type { Link } from "./link";
import type { Memory } from "./memory";
import type { Review } from "./review/review";
import type { ThreadList } from "./threads/list";

/** The long-lived parts, which the features share. */
export interface App {
  link: Link;
  log: vscode.LogOutputChannel;
  memory: Memory;
  outbox: Outbox;
  navigator: Navigator;
  panel: Panel;
  threads: ThreadList;
  review: Review;
  lastEditor: LastEditor;
}

export async function showThread({ navigator, panel }: App, threadId?: string, takeFocus = true): Promise<void> {
  await Promise.all([navigator.open(threadId), panel.show(takeFocus)]);
}
