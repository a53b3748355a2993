import type * as vscode from "vscode";
import type { LastEditor } from "./conversation/editorContext";
import type { Navigator } from "./conversation/navigator";
import type { Outbox } from "./conversation/outbox";
import type { Panel } from "./conversation/panel";
import type { Connection } from "./connection";
import type { PersistedState } from "./persistedState";
import type { Review } from "./review/review";
import type { ThreadList } from "./threads/list";

/** The long-lived parts, which the features share. */
export interface App {
  connection: Connection;
  log: vscode.LogOutputChannel;
  persisted: PersistedState;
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
