import type { Navigator } from "./navigator";

/** What the host is told about the person: which thread is on their screen, and that they have seen how it ended. */
export class Presence {
  private visible = false;
  private focused = false;
  private marking = false;

  constructor(private readonly navigator: Navigator) {
    navigator.on("moved", () => this.report());
    navigator.on("post", ({ type }) => type === "step" && this.markSeen());
    navigator.services.host.on("ready", () => this.report());
  }

  /** `visible`: the conversation view is on the screen. `focused`: its window has the focus. */
  set(visible: boolean, focused: boolean): void {
    if (visible === this.visible && focused === this.focused) return;
    [this.visible, this.focused] = [visible, focused];
    this.report();
  }

  private report(): void {
    const threadId = this.visible ? this.navigator.current.threadId : undefined;
    this.navigator.services.host.notify("view/changed", { threadId, focused: this.focused && !!threadId });
    this.markSeen();
  }

  private markSeen(): void {
    const { host, logError } = this.navigator.services;
    const thread = this.navigator.current.state?.thread;
    if (!this.visible || !this.focused || !host.ready || this.marking) return;
    if (thread?.attention !== "completed" && thread?.attention !== "failed") return;
    this.marking = true;
    void host
      .request("thread/seen", { threadId: thread.id })
      .catch(logError)
      .finally(() => {
        this.marking = false;
        // The thread, or the choice of thread, has changed while the request was on its way.
        if (this.navigator.current.state?.thread !== thread) this.markSeen();
      });
  }
}
