import * as vscode from "vscode";
import { newestTurns } from "@threadhost/shared/controller/host";
import { truncateTitle, escapeLabel, messageOf, titleOf } from "@threadhost/shared/format";
import { isPendingInput, type Thread } from "@threadhost/shared/protocol";
import { type App, showThread } from "../app";
import { settings } from "../relay";

/** Such a notification cannot be closed, and it covers the composer. The badge and the status bar go on saying it. */
const QUESTION_SHOWN_MS = 20_000;

/** Notifications about threads that are not on the screen. */
export function threadNotifications(app: App): vscode.Disposable {
  const { connection, log, threads, navigator, panel } = app;
  const shownQuestions = new Map<Thread, () => void>();

  const isNews = ({ id, attention }: Thread) =>
    threads.get(id)?.attention === attention && !(panel.visible && navigator.current.threadId === id);

  /** A progress notification is the only kind that an extension can take back. */
  async function showQuestion(thread: Thread, text: string): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    shownQuestions.set(thread, resolve);
    setTimeout(resolve, QUESTION_SHOWN_MS);
    const link = `[Show](command:threadhost.showThread?${encodeURIComponent(JSON.stringify([thread.id]))})`;
    const options = { location: vscode.ProgressLocation.Notification, title: `${text} ${link}` };
    await vscode.window.withProgress(options, () => promise);
    shownQuestions.delete(thread);
  }

  function closeOldQuestions(): void {
    for (const [thread, close] of shownQuestions) if (!isNews(thread)) close();
  }

  async function notify(thread: Thread): Promise<void> {
    const { turns, entries } = await newestTurns(connection, thread.id, 1);
    if (!isNews(thread)) return;
    const say = (words: string) => escapeLabel(`“${truncateTitle(titleOf(thread))}” ${words}`);
    if (thread.attention === "waiting") {
      const ask = entries.find(isPendingInput);
      const about = ask && truncateTitle(ask.kind === "permission" ? ask.title : ask.message);
      return showQuestion(thread, say(about ? `needs an answer: ${about}` : "needs an answer."));
    }
    const chosen =
      thread.attention === "failed"
        ? vscode.window.showWarningMessage(say(`failed. ${turns[0]?.error?.message ?? ""}`), "Show")
        : vscode.window.showInformationMessage(say("has finished."), "Show");
    if (await chosen) await showThread(app, thread.id);
  }

  function onAttention(thread: Thread, atStart: boolean): void {
    // After a reload the list is here before the view is, and the notification would cover its composer.
    if (atStart && (thread.attention !== "waiting" || thread.id === navigator.current.threadId)) return;
    if (isNews(thread) && settings().get("notifications")) notify(thread).catch((error) => log.warn(messageOf(error)));
  }

  threads.on("attention", onAttention);
  threads.on("change", closeOldQuestions);
  navigator.on("moved", closeOldQuestions);
  panel.on("visibility", closeOldQuestions);
  return new vscode.Disposable(() => shownQuestions.forEach((close) => close()));
}
