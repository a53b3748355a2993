import type { ChildProcess } from "node:child_process";
import { EventEmitter } from "eventemitter3";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import { messageOf } from "@threadhost/shared/format";
import type { ConnectionStatus } from "@threadhost/shared/messages";
import type {
  HostNotifications,
  Notifications,
  Params,
  Requests,
  Result,
  ToolResult,
  RunToolParams,
} from "@threadhost/shared/protocol";
import { Client } from "./client";
import { type Host, type HostEvents, HostError } from "@threadhost/shared/controller/host";
import { MissingProgram, startRelay } from "./relay";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;
const START_DEADLINE_MS = 60_000;

/** `connected` tells whether the connection that the call came over is still up. */
type ToolHandler = (
  call: RunToolParams,
  token: vscode.CancellationToken,
  connected: () => boolean,
) => Promise<ToolResult>;

/** The connection to the host, made again whenever it is lost. */
export class Connection extends EventEmitter<HostEvents> implements Host {
  status: ConnectionStatus = { state: "connecting" };
  toolHandler?: ToolHandler;
  private client?: Client;
  private relay?: ChildProcess;
  private retryNow?: () => void;
  private retryMs = FIRST_RETRY_MS;
  private disposed = false;

  constructor(
    readonly clientId: string,
    private readonly secrets: vscode.SecretStorage,
    private readonly log: vscode.LogOutputChannel,
  ) {
    super();
  }

  get ready(): boolean {
    return this.client !== undefined;
  }

  async request<Method extends keyof Requests>(
    method: Method,
    params: Params<Method>,
    token?: vscode.CancellationToken,
  ): Promise<Result<Method>> {
    if (!this.client) throw new Error("threadhost is not connected.");
    try {
      const name = `threadhost/${method}`;
      // An undefined token would be sent as a second parameter.
      return await (token ? this.client.sendRequest(name, params, token) : this.client.sendRequest(name, params));
    } catch (error) {
      const code = error instanceof ResponseError && (error.data as { code?: string } | undefined)?.code;
      // A host that is ending has refused nothing for good: the next one gets the request again.
      throw code && code !== "hostStopped" ? new HostError(error.message, code) : error;
    }
  }

  /** Resolves at the next connection, or after `ms` if none comes. */
  whenReady(ms: number): Promise<void> {
    return new Promise((resolve) => {
      this.once("ready", resolve);
      setTimeout(resolve, ms);
    });
  }

  notify<Method extends keyof Notifications>(method: Method, params: Notifications[Method]): void {
    this.client?.sendNotification(`threadhost/${method}`, params).catch((error: Error) => this.log.warn(error.message));
  }

  /** Stays connected until disposed. */
  async run(): Promise<void> {
    while (!this.disposed) {
      try {
        await this.serve();
      } catch (error) {
        this.setStatus({ state: error instanceof MissingProgram ? "missing" : "down", reason: messageOf(error) });
      }
      await new Promise<void>((resolve) => {
        this.retryNow = resolve;
        if (this.status.state !== "missing") setTimeout(resolve, this.retryMs);
      });
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    }
  }

  reconnect(): void {
    this.retryMs = FIRST_RETRY_MS;
    this.relay?.kill();
    this.retryNow?.();
  }

  dispose(): void {
    this.disposed = true;
    this.reconnect();
  }

  /** One connection, from its start to the error that ends it. */
  private async serve(): Promise<never> {
    const relay = (this.relay = await startRelay(this.secrets));
    let stderrTail = "";
    relay.stderr.setEncoding("utf8").on("data", (text: string) => (stderrTail = (stderrTail + text).slice(-2000)));
    const closed = new Promise<void>((resolve) => relay.once("close", () => resolve()));
    const client = new Client(relay, this.clientId, this.log);
    this.listen(client);
    // A buffer's first edit is reported before it counts as modified. That comes in an event of its own, with no changes.
    const watcher = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (!contentChanges.length && document.isDirty) this.client?.reportState(document);
    });
    const deadline = setTimeout(() => {
      stderrTail = "The host did not answer.";
      relay.kill();
    }, START_DEADLINE_MS);
    try {
      await Promise.race([client.start(), closed]);
      clearTimeout(deadline);
      if (client.isRunning() && !this.disposed) {
        this.client = client;
        this.retryMs = FIRST_RETRY_MS;
        this.setStatus({ state: "ready" });
        this.emit("ready");
        await closed;
      }
    } catch (error) {
      stderrTail ||= messageOf(error);
    } finally {
      clearTimeout(deadline);
      watcher.dispose();
      this.client = undefined;
      relay.kill();
    }
    throw new Error(stderrTail.trim().split("\n").at(-1) || "The connection to the host was lost.");
  }

  private listen(client: Client): void {
    const on = <Method extends keyof HostNotifications>(
      method: Method,
      handle: (params: HostNotifications[Method]) => unknown,
    ) => client.onNotification(`threadhost/${method}`, (params: HostNotifications[Method]) => void handle(params));
    on("thread/events", (batch) => this.emit("events", batch));
    on("thread/show", ({ threadId }) => this.emit("show", threadId));
    on("review/changed", ({ threadId }) => this.emit("review", threadId));
    on("comment/changed", ({ threadId, comments }) => this.emit("comments", threadId, comments));
    on("worktree/progress", (progress) => this.emit("worktreeProgress", progress));
    on("thread/changed", ({ thread, threadId }) => {
      if (thread) this.emit("changed", thread);
      else if (threadId) this.emit("deleted", threadId);
    });
    client.onRequest("threadhost/tool/run", async (call: RunToolParams, token: vscode.CancellationToken) =>
      this.toolHandler?.(call, token, () => this.client === client),
    );
  }

  private setStatus(status: ConnectionStatus): void {
    if (this.disposed) return;
    this.status = status;
    if (status.reason) this.log.warn(status.reason);
    void vscode.commands.executeCommand("setContext", "threadhost.link", status.state);
    this.emit("status");
  }
}
